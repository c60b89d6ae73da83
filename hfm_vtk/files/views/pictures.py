"""From a camera's frames to a view: the sums along its rays, where it sees the fluid and as finely as a fit can use."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...data.snapshots import Snapshots
from ...data.views import View
from ...geometry.rays import project
from ...geometry.region import Region

_MOST_PIXELS = 20_000  # on the region. Networks hold no finer detail, so more are averaged.
_SURROUND = 0.1  # of the region's picture, kept around it to show what no dye looks like
_EMPTY = 0.1  # a first frame with less dye than this, against the others, is the background


class Film(NamedTuple):
    """Frames that are loaded when they are asked for."""

    times: np.ndarray
    pixels: np.ndarray  # (rows, columns, 2): the column and row of each
    frame: Callable[[int], np.ndarray]  # (rows, columns), the top row first
    white: float | None = None  # for dark dye with no background, what the frames' counts were taken from
    timed: bool = True  # False if the times only count the frames


def film_of(flat: Snapshots, dark_dye: bool, binning: int | None) -> Film:
    """Of frames that were read with a pixel size of 1 and no binning."""
    layout = flat.samples.layout(0)
    columns, rows = (len(axis) for axis in layout.axes[:2])
    pixels = np.indices((rows, columns), np.float32)[::-1].transpose(1, 2, 0)

    def frame(step: int) -> np.ndarray:
        return _binned(flat.samples.on_layout(step).reshape(rows, columns)[::-1], binning or 1)

    white = flat.black_level if dark_dye else None
    return Film(flat.times, _binned(pixels, binning or 1), frame, white, flat.samples.timed)


def view_of(
    film: Film, projection: np.ndarray, region: Region, undistort: Callable[[np.ndarray], np.ndarray] | None = None
) -> View:
    pixels = film.pixels if undistort is None else undistort(film.pixels.reshape(-1, 2)).reshape(film.pixels.shape)
    outline = project(projection, region.frame.world(region.shapes[0].outline()))
    low, high = outline.min(0), outline.max(0)
    near = (np.abs(pixels - (low + high) / 2) <= (0.5 + _SURROUND) * (high - low)).all(-1)
    cut = ndimage.find_objects((near if near.sum() > 1 else ~near | near).astype(int))[0]
    side = math.ceil((pixels[cut][..., 0].size / _MOST_PIXELS) ** 0.5)
    frames = np.array([_binned(film.frame(step)[cut], side) for step in range(len(film.times))], np.float32)
    frames = frames if film.white is None else _absorbance(film.white - frames)
    return View(projection, _binned(pixels[cut], side).astype(np.float32), film.times, frames)


def _absorbance(counts: np.ndarray) -> np.ndarray:
    """Against the first frame if that has no dye yet, as in an angiogram, and otherwise against even light."""
    darkness = -np.log(counts.clip(1e-3 * np.nanmax(counts)))
    smooth = ndimage.uniform_filter(np.nan_to_num(darkness, nan=np.nanmedian(darkness)), (1, 5, 5))
    # Both have the same noise, which the least of many frames would otherwise pass off as dye.
    least = np.quantile(smooth, 0.1, axis=0)
    is_empty = np.mean(np.square((smooth[0] - least).clip(0))) < _EMPTY**2 * np.mean(np.square(smooth - least))
    return darkness - (darkness[0] if is_empty else np.quantile(least, 0.05))


def _binned(values: np.ndarray, side: int) -> np.ndarray:
    rows, columns = (max(size // side, 1) for size in values.shape[:2])
    blocks: Sequence[int] = (rows, min(side, len(values)), columns, -1, *values.shape[2:])
    return values[: rows * side, : columns * side].reshape(blocks).mean((1, 3))
