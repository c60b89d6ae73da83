"""PNG, JPEG and other still images, and animations of them, through Pillow."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from .. import Series, damaged
from .picture import check_frame_size, series_of_frames

# Pillow goes by the content, and some of its other formats start programs.
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP", "TIFF", "JPEG2000")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path, formats=_FORMATS) as image:
                yield image
    except (
        OSError,
        SyntaxError,
        EOFError,
        IndexError,
        RuntimeError,
        ValueError,
        Image.DecompressionBombError,
    ) as error:
        raise damaged(path, error) from error


def open_series(path: Path) -> Series:
    with _opened(path) as image:
        size, milliseconds = image.size, image.info.get("duration")
        # A camera's JPEG may carry its preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    check_frame_size(path, *size)
    if count > path.stat().st_size:
        raise damaged(path, f"it claims {count:,} frames")
    frames = [partial(_frame, path, index) for index in range(count)]
    return series_of_frames(path, frames, rate=1000 / milliseconds if milliseconds else None)


def _frame(path: Path, index: int) -> np.ndarray:
    with _opened(path) as image:
        if image.format == "PNG":
            image.verify()  # Decoding alone skips the checksums.
    with _opened(path) as image:
        image.seek(index)
        decoder, _, _, arguments = image.tile[0] if image.tile else (None,) * 4
        if image.format == "PNG" and arguments in ("RGB;16B", "RGBA;16B", "LA;16B"):
            from imagecodecs import png_decode

            return png_decode(path.read_bytes())  # Pillow would keep only the upper 8 bits.
        upright = ImageOps.exif_transpose(image)
        pixels = np.asarray(upright if upright.mode[0] in "LIF" or upright.mode == "RGB" else upright.convert("RGB"))
        if decoder in ("ppm", "ppm_plain") and isinstance(arguments, tuple):
            # Pillow stretches a 10 or 12 bit sensor's counts to the full range.
            return np.rint(pixels * (arguments[-1] / (65535 if image.mode == "I" else 255))).astype(pixels.dtype)
        return pixels
