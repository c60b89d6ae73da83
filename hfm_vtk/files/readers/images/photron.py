"""Photron's .mraw: bare frames, which a .cih or .cihx file describes."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from lxml import etree

from ....core.errors import InputError
from .. import Series, as_damage, damaged, existing
from .picture import check_frame_size, series_of_frames

# Where a .cihx keeps what a .cih names so.
_IN_XML = {
    "Image Width": "imageDataInfo/resolution/width",
    "Image Height": "imageDataInfo/resolution/height",
    "Color Bit": "imageDataInfo/colorInfo/bit",
    "Color Type": "imageDataInfo/colorInfo/type",
    "EffectiveBit Depth": "imageDataInfo/effectiveBit/depth",
    "EffectiveBit Side": "imageDataInfo/effectiveBit/side",
    "File Format": "imageFileInfo/fileFormat",
    "Total Frame": "frameInfo/totalFrame",
    "Save Step": "frameInfo/skipFrame",
    "Record Rate(fps)": "recordInfo/recordRate",
}


def open_series(path: Path) -> Series:
    headers = [file for file in map(path.with_suffix, (path.suffix, ".cihx", ".cih")) if file.is_file()]
    described = next((file for file in headers if file.suffix.lower() != ".mraw"), None)
    if described is None:
        raise InputError(f"{path} has no .cih or .cihx file of that name, which describes its frames. Restore it.")
    with as_damage(described, KeyError, ValueError, ZeroDivisionError, etree.XMLSyntaxError):
        header = _header(described)
        if header["File Format"].lower() != "mraw":
            raise InputError(f"{described} describes {header['File Format']} files. Name those, and give --dt.")
        width, height, bits, count = (
            int(header[n]) for n in ("Image Width", "Image Height", "Color Bit", "Total Frame")
        )
        interval = (int(header.get("Save Step", 1)) or 1) / float(header["Record Rate(fps)"])
        channels = 3 if bits > 16 else 1
        is_high = header.get("EffectiveBit Side", "").lower() == "higher"
        shift = bits // channels - int(header["EffectiveBit Depth"]) if is_high else 0
    check_frame_size(path, width, height)
    is_mosaic = channels == 1 and header.get("Color Type", "mono").lower() != "mono"
    frames, size = existing(described, f"{path.stem}.mraw"), width * height * bits // 8
    if not 0 < count * size <= frames.stat().st_size:
        raise damaged(frames, f"it lacks some of its {count:,} frames")

    def frame(index: int) -> np.ndarray:
        with as_damage(frames, ValueError):
            data = np.fromfile(frames, "u1", size, offset=index * size)
            depth = bits // channels
            pixels = imagecodecs.packints_decode(data, "u2", depth) if depth % 8 else data.view(f"<u{depth // 8}")
            pixels = (pixels >> shift).reshape((height, width, 3) if channels == 3 else (height, width))
        # This blur gives each pixel (red + 2 green + blue) / 4, whichever way the colours lie.
        return cv2.GaussianBlur(pixels, (3, 3), 0) if is_mosaic else pixels

    loads, times = [partial(frame, k) for k in range(count)], [k * interval for k in range(count)]
    return series_of_frames(frames, loads, stamps=times)._replace(sources=[described, frames])


def _header(path: Path) -> dict[str, str]:
    text = path.read_text(encoding="utf-8", errors="replace")
    # In a .cihx the XML follows a binary preamble.
    if xml := re.search(r"<cih>.*</cih>", text, re.S):
        root = etree.fromstring(xml[0])
        return {name: value for name, place in _IN_XML.items() if (value := root.findtext(place))}
    return dict(reversed(re.findall(r"^(.+?) : (.*?)\s*?$", text, re.M)))
