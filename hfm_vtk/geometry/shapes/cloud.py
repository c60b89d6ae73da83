"""The extent of bare samples: what lies within about three local spacings of one.

The samples are binned on ever finer grids. A sample's spacing is the cell size of the finest grid on which the cells
around it are still mostly occupied. That is the widest gap between its neighbours, so rows of close samples merge.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...core.errors import InputError
from ..frame import Frame
from .grid import GridShape
from .shape import Box, PlainShape

_REACH = 3  # in cells of a sample's own grid
_MOST_CELLS = 1 << 22  # of any one grid
_SOLID = 0.6  # the share of occupied cells, in a window five cells wide, at which samples fill space
_CROWD = {2: 32, 3: 128}  # so many samples in one cell are finer than the cell, even in a branch too thin to be solid


class CloudShape(PlainShape):
    """A body that fills the gaps between samples but ends where they end, and a wider reach around it."""

    def __init__(self, body: GridShape, reach: GridShape) -> None:
        self.body, self.reach, self.box = body, reach, body.box

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self.reach.in_body(points) | self.body.contains(points)

    def in_body(self, points: np.ndarray) -> np.ndarray:
        return self.body.in_body(points)

    def volume(self) -> float:
        return self.body.volume()

    def outline(self) -> np.ndarray:
        return self.body.outline()

    def coarser(self) -> CloudShape:
        return CloudShape(self.body.coarser(), self.reach.coarser())

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**self.body.to_arrays(), **{f"reach_{name}": array for name, array in self.reach.to_arrays().items()}}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], dimension: int) -> CloudShape:
        reach = {name.removeprefix("reach_"): arrays[name] for name in arrays if name.startswith("reach_")}
        return cls(GridShape.from_arrays(arrays, dimension), GridShape.from_arrays(reach, dimension))


def shape_of_cloud(points: np.ndarray, frame: Frame) -> CloudShape:
    """The extent of (n, 3) samples that come with no cells."""
    local = frame.local(np.asarray(points, np.float64))
    box = Box.around(local) if len(local) > frame.dimension else None
    if box is None or np.linalg.cond(box.edges) > 1e9:
        raise InputError(f"A snapshot has too few samples to span {frame.dimension} dimensions. Leave it out.")
    # The offset keeps the samples of a lattice off the cells' edges, where rounding would decide their cell.
    unit = np.ascontiguousarray((box.to_unit(local).T * (1 - 2e-6) + 1.3e-6).astype(np.float32))
    grids = _grids(_cells_along_edges(unit, np.linalg.norm(box.edges, axis=1)), len(local))
    level = _levels(unit, grids)
    used = np.flatnonzero(np.bincount(level))
    finest = grids[used[-1]]
    body_counts = finest * (2 if finest.prod() * 2**frame.dimension <= _MOST_CELLS // 16 else 1)
    pad = (_REACH + 0.5) / grids[used[0]]
    reach_counts = body_counts * (1 + 2 * pad)
    reach_counts = np.ceil(reach_counts * min(1, _MOST_CELLS / reach_counts.prod()) ** (1 / len(pad))).astype(int)
    body, reach = np.zeros(body_counts, bool), np.zeros(reach_counts, bool)
    for k in used:
        own = _histogram(unit[:, level == k], grids[k]) > 0
        near = _grown(np.pad(own, _REACH), _REACH)
        reach |= _resampled(near, _REACH / grids[k], reach_counts, pad)
        inner = near[(slice(_REACH, -_REACH),) * own.ndim]
        body |= _resampled(_closed(own) & inner, 0 * pad, body_counts, 0 * pad)
    # Resampling a coarse grid can just miss a sample.
    body.flat[_cells(unit, body_counts)] = True
    reach_box = Box(box.from_unit(-pad), box.edges * (1 + 2 * pad)[:, None])
    return CloudShape(GridShape(box, body), GridShape(reach_box, reach))


def _cells(unit: np.ndarray, counts: np.ndarray) -> np.ndarray:
    cell = np.zeros(unit.shape[1], np.int32)
    for along, count in zip(unit, counts.tolist()):
        cell = cell * count + (along * count).astype(np.int32)
    return cell


def _histogram(unit: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.bincount(_cells(unit, counts), minlength=counts.prod()).reshape(counts)


def _cells_along_edges(unit: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The proportions of the grids: square cells, unless the samples are much closer along one edge than another."""
    counts, occupied = np.ones(len(unit), int), 1
    while 2 * occupied < unit.shape[1] and 2 * counts.prod() <= min(_MOST_CELLS, 64 * unit.shape[1]):
        tried = []
        for axis in np.argsort(counts / lengths, kind="stable"):
            finer = counts * np.where(np.arange(len(unit)) == axis, 2, 1)
            tried.append((int(np.count_nonzero(_histogram(unit, finer))), finer))
            if tried[-1][0] > 1.3 * occupied:
                break
        occupied, counts = max(tried, key=lambda attempt: attempt[0])
    sides = lengths / counts
    return counts if sides.max() > 2.5 * sides.min() else lengths


def _grids(proportions: np.ndarray, samples: int) -> list[np.ndarray]:
    """Cell counts of ever finer grids."""
    grids = [np.ceil(proportions / proportions.max() * 2 ** (k / 2) - 1e-6).astype(int).clip(1) for k in range(3, 37)]
    return [counts for counts in grids if counts.prod(dtype=float) <= min(_MOST_CELLS, 1024 * samples)]


def _levels(unit: np.ndarray, grids: list[np.ndarray]) -> np.ndarray:
    """For each sample, the index of the grid that matches its spacing. Strays get that of the typical sample."""
    level = np.full(unit.shape[1], -1, np.int8)
    for k, counts in enumerate(grids):
        cell = _cells(unit, counts)
        histogram = np.bincount(cell, minlength=counts.prod()).reshape(counts)
        window = _window_sum(histogram > 0, 2)
        solid = window >= _SOLID * np.minimum(counts, 5).prod()
        resolved = (_window_sum(solid, 2) > 0) | (histogram >= _CROWD[len(unit)])
        if not resolved.any() and 2 * np.count_nonzero(histogram) > len(cell):
            break
        level[_grown(resolved, 1).ravel()[cell]] = k
    return np.where(level < 0, int(np.median(level.clip(0))), level)


def _window_sum(mask: np.ndarray, radius: int, axes: tuple[int, ...] | None = None) -> np.ndarray:
    total = mask.astype(np.uint8)
    for axis in axes or range(mask.ndim):
        source, total = np.moveaxis(total, axis, 0), total.copy()
        target = np.moveaxis(total, axis, 0)
        for shift in range(1, radius + 1):
            target[shift:] += source[:-shift]
            target[:-shift] += source[shift:]
    return total


def _grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """The mask widened by a nearly round brush: one step to all neighbours, the rest to those across a face."""
    mask = _window_sum(mask, 1) > 0
    for _ in range(radius - 1):
        mask = np.logical_or.reduce([_window_sum(mask, 1, (axis,)) for axis in range(mask.ndim)])
    return mask


def _closed(mask: np.ndarray) -> np.ndarray:
    """The mask with its pores filled. In 2D they are wider, since fewer neighbours can fill them."""
    radius = 4 - mask.ndim
    return _window_sum(_window_sum(mask, radius) == 0, radius) == 0


def _resampled(mask: np.ndarray, pad: np.ndarray, counts: np.ndarray, new_pad: np.ndarray) -> np.ndarray:
    """A mask over the unit box widened by `pad`, on a grid over that box widened by `new_pad`."""
    mask = np.pad(mask, 1)
    for axis, count in enumerate(counts):
        centres = (np.arange(count) + 0.5) / count * (1 + 2 * new_pad[axis]) - new_pad[axis]
        cell = np.floor((centres + pad[axis]) / (1 + 2 * pad[axis]) * (mask.shape[axis] - 2))
        mask = mask.take(cell.astype(int) + 1, axis, mode="clip")
    return mask
