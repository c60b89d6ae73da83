"""PNG, JPEG and other still images, and animations of them, through Pillow."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, GifImagePlugin, Image, ImageOps, ImageSequence

from ....core.errors import InputError
from ....data.times import uneven_at
from .. import Series, damaged
from .palette import is_for_display, starts_white
from .picture import check_frame_size, series_of_frames, turned_upright

# Pillow goes by the content, and some of its other formats start programs.
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP", "TIFF", "JPEG2000")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # By default Pillow turns all but the first frame of a GIF into colours.
    usual = GifImagePlugin.LOADING_STRATEGY
    GifImagePlugin.LOADING_STRATEGY = GifImagePlugin.LoadingStrategy.RGB_AFTER_DIFFERENT_PALETTE_ONLY
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path, formats=_FORMATS) as image:
                yield image
    except InputError:
        raise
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
    finally:
        GifImagePlugin.LOADING_STRATEGY = usual


def open_series(path: Path) -> Series:
    with _opened(path) as image:
        check_frame_size(path, *image.size)
        # A camera's JPEG may carry its preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        if count > path.stat().st_size:
            raise damaged(path, f"it claims {count:,} frames")
        table = _display_table(image)
        seconds = []
        for frame in ImageSequence.Iterator(image) if count > 1 else ():
            frame.load()
            seconds.append(frame.info.get("duration", 0) / 1000)
            table = table if np.array_equal(_display_table(frame), table) else None
    stamps = np.cumsum([0, *seconds[:-1]]).tolist()
    is_uneven = all(seconds[:-1]) and uneven_at(stamps) is not None
    return series_of_frames(
        path,
        [partial(_frame, path, index, table is not None) for index in range(count)],
        rate=1 / seconds[0] if seconds and seconds[0] else None,
        stamps=stamps if is_uneven else None,
        white_is_zero=table is not None and starts_white(table),
    )


def _display_table(image: Any) -> Any:
    """The colours of an image whose pixels are counts; None for any other."""
    colours = np.reshape(image.getpalette() or [], (-1, 3)) if image.mode == "P" else None
    return colours if colours is not None and is_for_display(colours) else None


def _frame(path: Path, index: int, as_counts: bool) -> np.ndarray:
    with _opened(path) as image:
        if image.format == "PNG":
            image.verify()  # Decoding alone skips the checksums.
    with _opened(path) as image:
        image.seek(index)
        decoder, _, _, arguments = image.tile[0] if image.tile else (None,) * 4
        if image.format == "PNG" and arguments in ("RGB;16B", "RGBA;16B", "LA;16B"):
            from imagecodecs import png_decode

            # Pillow would keep only the upper 8 bits.
            return turned_upright(png_decode(path.read_bytes()), image.getexif().get(ExifTags.Base.Orientation, 1))
        upright = ImageOps.exif_transpose(image)
        is_plain = as_counts or upright.mode[0] in "LIF" or upright.mode == "RGB"
        pixels = np.asarray(upright if is_plain else upright.convert("RGB"))
        if decoder in ("ppm", "ppm_plain") and isinstance(arguments, tuple):
            # Pillow stretches a 10 or 12 bit sensor's counts to the full range.
            return np.rint(pixels * (arguments[-1] / (65535 if image.mode == "I" else 255))).astype(pixels.dtype)
        return pixels
