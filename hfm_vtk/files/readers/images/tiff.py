"""TIFF files and stacks, ImageJ's and OME's too, a page at a time through tifffile."""

from __future__ import annotations

import logging
import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ....core.errors import InputError
from .. import Series, as_damage, damaged
from ..scans.stack import spacing_of
from ..scans.tiff_scale import stated_steps
from ..scans.tiff_volumes import holds_volumes, series_of_volumes
from .palette import is_for_display, starts_white
from .picture import MOST_CHANNELS, check_frame_size, series_of_frames, turned_upright
from .tiff_stamps import stamps_of

Load = Callable[[], np.ndarray]


@contextmanager
def _guard(path: Path) -> Iterator[None]:
    """tifffile logs what it finds wrong and carries on, so this module checks for itself."""
    logger = logging.getLogger("tifffile")
    before, logger.disabled = logger.disabled, True
    try:
        with as_damage(path, Exception):  # Each codec has errors of its own.
            yield
    finally:
        logger.disabled = before


def open_series(path: Path) -> Series:
    # An OME series may name other files. They are read in their own right, if the user names them.
    with _guard(path), tifffile.TiffFile(path, _multifile=False) as tiff:
        check_frame_size(path, tiff.pages.first.imagewidth, tiff.pages.first.imagelength)
        _check_complete(path, tiff)
        stacks = [stack for stack in tiff.series if not stack.keyframe.is_reduced] or tiff.series
        if stacks[0].kind == "ome" and len(stacks) > 1 and _outer_axes(path, stacks[0])[0].strip("C"):
            raise InputError(f"{path} holds {len(stacks)} separate series, such as stage positions. Export one.")
        steps, axes = stated_steps(tiff), _outer_axes(path, stacks[0])[0]
        if len(stacks) == 1 and holds_volumes(path, axes, steps):
            return series_of_volumes(path, tiff, axes, _planes(path, tiff, stacks[0]), steps)
        numbered = [_frames(path, tiff, stack) for stack in stacks]
        frames = [frame for own in numbered for frame in own.values()]
        stamps = stamps_of(tiff, stacks[0], list(numbered[0])) if len(stacks) == 1 else None
        interval = (tiff.imagej_metadata or {}).get("finterval")
        colour = stacks[0].keyframe.photometric in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
        colour = colour and "C" not in axes
        white_is_zero = stacks[0].keyframe.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        if (table := _colour_table(stacks[0].keyframe)) is not None:
            if tiff.is_imagej or is_for_display(table):
                white_is_zero = starts_white(table)
            else:
                frames, colour = [partial(_looked_up, table, frame) for frame in frames], True
        may_be_stack = len(frames) == 1 and stacks[0].kind == "shaped" and stacks[0].axes == "SYX"
        rate = 1 / interval if interval else None
        return series_of_frames(
            path,
            frames,
            colour,
            rate,
            stamps,
            white_is_zero=white_is_zero,
            may_be_stack=may_be_stack,
            spacing=spacing_of(steps),
        )


def _colour_table(page: Any) -> np.ndarray | None:
    if page.photometric != tifffile.PHOTOMETRIC.PALETTE or page.colormap is None or page.bitspersample > 8:
        return None
    return np.asarray(page.colormap.T >> (8 if page.colormap.max() > 255 else 0), np.uint8)


def _looked_up(table: np.ndarray, frame: Load) -> np.ndarray:
    return table.take(frame(), axis=0)


def _check_complete(path: Path, tiff: Any) -> None:
    """The chain of pages must end, and as many images be there as ImageJ or tifffile announced."""
    pages = len(tiff.pages)
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))[0]:
        raise damaged(path, f"it breaks off after page {pages}")
    announced = (tiff.imagej_metadata or {}).get("images", 1)
    # Above 4 GB ImageJ lists only the first page, and the others follow it.
    if (
        announced > pages
        and announced * tiff.pages.first.nbytes + tiff.pages.first.dataoffsets[0] > path.stat().st_size
    ):
        raise damaged(path, f"it lacks some of its {announced:,} images")


def _outer_axes(path: Path, stack: Any) -> tuple[str, list[int]]:
    """The letters and lengths of the axes that run from page to page."""
    long = [(letter, size) for letter, size in zip(stack.axes, stack.shape) if size > 1]
    outer = long[: len(long) - sum(size > 1 for size in stack.keyframe.shape)]
    axes, shape = "".join(letter for letter, _ in outer), [size for _, size in outer]
    # Writers call the frames of an unlabelled stack channels. True channels are few, and in one file of many.
    if axes == "C" and (shape[0] > MOST_CHANNELS or not any(map(str.isdigit, path.stem))):
        return "T", shape
    return axes, shape


def _frames(path: Path, tiff: Any, stack: Any) -> dict[int, Load]:
    """By their numbers in the recording, which may span files."""
    page = stack.keyframe
    check_frame_size(path, page.imagewidth, page.imagelength, page.imagedepth)
    axes, shape = _outer_axes(path, stack)
    planes = _planes(path, tiff, stack)
    if len(axes.replace("C", "")) > 1 or page.imagedepth > 1:
        raise InputError(
            f"{path} has the axes {stack.axes}, shaped {stack.shape}: more than one plane at each time. "
            "Export one plane, or save the volumes as an ImageJ hyperstack or as OME-TIFF."
        )
    index = np.arange(len(planes)).reshape(shape)
    groups = (
        np.moveaxis(index, axes.index("C"), -1).reshape(-1, shape[axes.index("C")])
        if "C" in axes
        else index.reshape(-1, 1)
    )
    frames = [[planes[plane] for plane in group] for group in groups]
    here = [number for number, frame in enumerate(frames) if None not in frame]
    spans_files = stack.kind in ("ome", "mmstack") and (len(tiff.pages) < len(planes))
    if not here or len(here) != (here[-1] - here[0] + 1 if spans_files else len(frames)):
        raise damaged(path, f"it holds {len(here)} of its {len(frames)} frames")
    return {number: frames[number][0] if "C" not in axes else partial(_merged, frames[number]) for number in here}


def _planes(path: Path, tiff: Any, stack: Any) -> list[Any]:
    """A loader for each page of a stack, and None for one that is not in this file."""
    key, size = stack.keyframe, path.stat().st_size
    count = math.prod(stack.shape) // math.prod(key.shape)
    if count > size:
        raise damaged(path, f"it claims {count:,} images")
    # Planes that lie end to end need no look at their pages, of which a scan has thousands.
    if stack.is_truncated or (stack.kind == "imagej" and key.is_final and stack.dataoffset is not None):
        if key.dataoffsets[0] + count * key.nbytes > size:
            raise damaged(path, f"it lacks some of its {count:,} images")
        kind = key.dtype.newbyteorder(tiff.byteorder)
        return [partial(_raw_plane, path, key, kind, key.dataoffsets[0] + k * key.nbytes) for k in range(count)]
    pages = list(stack.pages)
    for page in filter(None, pages):
        if not all(page.databytecounts) or max(map(sum, zip(page.dataoffsets, page.databytecounts))) > size:
            raise damaged(path, "the pixels of a page are missing")
    return [page and partial(_plane, path, page) for page in pages] + [None] * (count - len(pages))


def _plane(path: Path, page: Any) -> np.ndarray:
    # The file is open only during each read, so that a series may have any number of them.
    with _guard(path):
        page.parent.filehandle.open()
        try:
            return _channels_last(page.asarray(maxworkers=1), page.keyframe)
        finally:
            page.parent.filehandle.close()


def _raw_plane(path: Path, key: Any, kind: np.dtype, offset: int) -> np.ndarray:
    with _guard(path):
        pixels = np.fromfile(path, kind, math.prod(key.shape), offset=offset).reshape(key.shape)
    return _channels_last(pixels.astype(key.dtype, copy=False), key)


def _channels_last(pixels: np.ndarray, key: Any) -> np.ndarray:
    pixels = pixels.reshape(key.shape)
    pixels = np.moveaxis(pixels, 0, -1) if key.axes[0] == "S" else pixels
    return turned_upright(pixels, key.tags.valueof("Orientation", 1))


def _merged(planes: list[Load]) -> np.ndarray:
    return np.dstack([plane() for plane in planes])
