"""The grid cut into overlapping boxes of space and time, each of which is fitted by itself."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...data.known import KnownVelocity
from ..tuning.grid import OVERLAP, PAUSE, TILE, WINDOW, WINDOW_OVERLAP
from .forces import Forces
from .raster import Raster


class Box(NamedTuple):
    frames: slice
    pixels: tuple[slice, ...]

    @property
    def corner(self) -> np.ndarray:
        return np.array([side.start for side in self.pixels])

    @property
    def size(self) -> tuple[int, ...]:
        return tuple(side.stop - side.start for side in self.pixels)


@dataclass(frozen=True)
class Clip:
    """What a box holds, in pixels and frames from its first."""

    times: np.ndarray
    frames: Tensor
    seen: Tensor | None  # None if all are data
    fluid: Tensor
    unevenly_lit: bool
    known: list[KnownVelocity]  # with (n, d) points, and velocities along the user's x, y and z
    axes: np.ndarray  # (d, 3)
    forces: Forces = Forces()  # noqa: RUF009 (it is a tuple)

    @property
    def size(self) -> tuple[int, ...]:
        return tuple(self.fluid.shape)


def cut_into_boxes(times: np.ndarray, grid: tuple[int, ...]) -> list[Box]:
    """For frames at these times, in usual intervals. The boxes of one span of time follow each other."""
    sides = [_spans(0, pixels, TILE[len(grid)], OVERLAP[len(grid)]) for pixels in grid]
    starts = [0]
    for after in np.flatnonzero(np.diff(times) > PAUSE) + 1:
        if starts[-1] + 2 <= after <= len(times) - 2 and times[after + 1] - times[after] <= PAUSE:
            starts.append(int(after))
    bursts = zip(starts, [*starts[1:], len(times)])
    windows = [span for first, end in bursts for span in _spans(first, end, WINDOW[len(grid)], WINDOW_OVERLAP)]
    return [Box(frames, pixels) for frames in windows for pixels in product(*sides)]


def _spans(start: int, end: int, longest: int, overlap: int) -> list[slice]:
    parts = max(math.ceil((end - start - overlap) / (longest - overlap)), 1)
    firsts = np.linspace(start, end - overlap, parts + 1).round().astype(int).tolist()
    return [slice(first, following + overlap) for first, following in pairwise(firsts)]


def fullest(raster: Raster, boxes: list[Box]) -> int:
    return int(np.argmax([raster.fluid[box.pixels].sum() for box in boxes]))


def clip_of(raster: Raster, box: Box, device: torch.device, forces: Forces) -> Clip:
    times, sound, seen = raster.times[box.frames], raster.sound[box.frames], None
    if raster.seen is not None:
        bits = raster.seen[(box.frames, *box.pixels[:-1])][sound]
        shown = np.unpackbits(bits, axis=-1)[..., box.pixels[-1]]
        seen = None if shown.all() else torch.tensor(shown, device=device)
    corner, end = box.corner, box.corner + box.size
    known = []
    for own in raster.known:
        points, at, velocity, normals = own.between(times[0], times[-1])
        pixels = raster.lattice.to_pixels(points)
        at = None if at is None else (at - times[0]) / raster.interval
        scaled = KnownVelocity(pixels - corner, at, velocity / raster.speed, normals)
        known.append(scaled.take(((corner - 2 < pixels) & (pixels < end + 1)).all(1)))
    return Clip(
        (times[sound] - times[0]) / raster.interval,
        torch.tensor(raster.frames[(box.frames, *box.pixels)][sound], device=device).float(),
        seen,
        torch.tensor(raster.fluid[box.pixels], device=device),
        raster.unevenly_lit,
        [own for own in known if len(own.points)],
        raster.lattice.axes,
        forces,
    )
