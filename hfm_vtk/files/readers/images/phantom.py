"""Phantom's .cine. The libraries that read all its packings and time stamps are under the GPL."""

from __future__ import annotations

import struct
from functools import partial
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from ....core.errors import InputError
from .. import Series, as_damage, check_claim, damaged
from .picture import check_frame_size, series_of_frames

_JPEG, _MOSAIC = 1, 2  # the file's compression
_PACKED_10, _PACKED_12 = 256, 1024  # the bitmap's
_TIME_BLOCK = 1002
# OpenCV's names for the colours of the sensor's top left pixels.
_MOSAICS = {3: "GBRG", 4: "RGGB", 5: "GRBG", 6: "BGGR"}


def open_series(path: Path) -> Series:
    with as_damage(path, struct.error, ValueError), path.open("rb") as file:

        def at(position: int, layout: str) -> tuple[Any, ...]:
            file.seek(position)
            return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))

        mark, compression, version, count, bitmap, setup, index = at(0, "2s2xHH12x4I")
        if mark != b"CI":
            raise damaged(path, "it does not begin as a Phantom file does")
        check_claim(path, count)
        width, height, bits, packing = at(bitmap, "4xii2xHI")
        starts = at(index, f"{count}{'q' if version else 'I'}")
        mirrored, flipped, rate, colours, turn = at(setup + 756, "ii4xI36xI72xi")
        length = at(setup + 142, "H")[0]
        # Only one frame in so many may have been saved.
        step = max(at(setup + 1556, "I")[0] if length > 1556 else 1, at(setup + 10388, "f")[0] if length > 10388 else 1)
        times, block = [k * (step or 1) / rate for k in range(count)] if rate else None, setup + length
        while block + 8 <= index and (size := at(block, "I")[0]) >= 8:
            if at(block + 4, "H")[0] == _TIME_BLOCK and size >= 8 + 8 * count:
                ticks = at(block + 8, f"{count}Q")  # The lowest two bits are flags.
                times = [((tick >> 2) - (ticks[0] >> 2)) / 2**30 for tick in ticks]
            block += size
    check_frame_size(path, width, height)
    mosaic = _MOSAICS.get(colours & 0xFF) if compression == _MOSAIC else ""
    if compression == _JPEG or mosaic is None or packing not in (0, _PACKED_10, _PACKED_12):
        raise InputError(f"The compression of {path} cannot be read. Save it as Cine Raw or as TIFF.")
    unpack = _unpacker(packing, bits)

    def frame(start: int) -> np.ndarray:
        with as_damage(path, struct.error, ValueError), path.open("rb") as file:
            file.seek(start)
            file.seek(start + struct.unpack("<I", file.read(4))[0] - 4)
            size = struct.unpack("<I", file.read(4))[0]
            if len(data := file.read(min(size, 8 * width * height))) < size:
                raise damaged(path, "it breaks off within a frame")
            channels = 3 if bits in (24, 48) else 1
            pixels = unpack(data).reshape(height, -1)[:, : width * channels].reshape(height, width, channels)
        pixels = pixels if packing else pixels[::-1]  # Only packed frames have the top row first.
        pixels = pixels[..., ::-1] if channels == 3 else _developed(pixels[..., 0], mosaic)
        return np.rot90(pixels[:: -1 if flipped else 1, :: -1 if mirrored else 1], turn // 90)

    return series_of_frames(path, [partial(frame, start) for start in starts], stamps=times)


def _unpacker(packing: int, bits: int) -> Any:
    if packing == _PACKED_10:
        from cine_reader import unpack_10bit_numpy  # It has the maker's table that makes the counts linear again.

        return unpack_10bit_numpy
    if packing == _PACKED_12:
        return lambda data: imagecodecs.packints_decode(data, "u2", 12)
    return partial(np.frombuffer, dtype="u1" if bits in (8, 24) else "<u2")


def _developed(pixels: np.ndarray, mosaic: str) -> np.ndarray:
    if not mosaic:
        return pixels
    import cv2

    return cv2.cvtColor(np.ascontiguousarray(pixels), getattr(cv2, f"COLOR_Bayer{mosaic}2RGB"))
