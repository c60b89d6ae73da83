"""An extent made of the chosen cells of a regular grid."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import numpy as np

from ...core.errors import InputError
from ..frame import SPARE, Frame
from .shape import Box, PlainShape, checked, checked_box


class GridShape(PlainShape):
    """The cells of a box for which a mask is true. The mask is kept as bits, since there may be one a snapshot."""

    def __init__(self, box: Box, mask: np.ndarray) -> None:
        self.box = box
        self.counts = np.array(mask.shape, np.int64)
        self._bits = np.packbits(mask, axis=None)
        self._filled = np.count_nonzero(mask) / mask.size

    def mask(self) -> np.ndarray:
        return np.unpackbits(self._bits, count=int(self.counts.prod())).view(bool).reshape(tuple(self.counts))

    def in_body(self, points: np.ndarray) -> np.ndarray:
        return self._is_set(self._in_cells(points))

    def contains(self, points: np.ndarray) -> np.ndarray:
        position = self._in_cells(points)
        inside = self._is_set(position)
        rest = np.flatnonzero(~inside & (np.abs(position - position.round()) <= SPARE).any(0))
        for shift in _corners(len(position)):
            inside[rest] |= self._is_set(position[:, rest] + SPARE * (2 * shift[:, None] - 1))
        return inside

    def _in_cells(self, points: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.box.to_unit(points).T) * self.counts[:, None]

    def _is_set(self, position: np.ndarray) -> np.ndarray:
        within = ((position >= 0) & (position < self.counts[:, None])).all(0)
        cell = np.ravel_multi_index(tuple(np.where(within, position, 0).astype(np.intp)), tuple(self.counts))
        return within & ((self._bits[cell >> 3] << (cell & 7)) & 128 != 0)

    def volume(self) -> float:
        return float(self._filled * abs(np.linalg.det(self.box.edges)))

    def outline(self) -> np.ndarray:
        mask = self.mask()
        used = mask.any(-1)
        ends = mask.argmax(-1), self.counts[-1] - 1 - mask[..., ::-1].argmax(-1)
        cells = np.concatenate([np.column_stack([np.argwhere(used), end[used]]) for end in ends])
        return self.box.from_unit((cells[:, None] + _corners(mask.ndim)).reshape(-1, mask.ndim) / self.counts)

    def coarser(self) -> GridShape:
        mask = self.mask()
        for axis, count in enumerate(self.counts):
            # The box stays as it is, so with an odd count a new cell overlaps three old ones.
            half = (count + 1) // 2
            first, last = np.arange(half) * count // half, (np.arange(1, half + 1) * count - 1) // half
            mask = mask.take(first, axis) | mask.take((first + last) // 2, axis) | mask.take(last, axis)
        return GridShape(self.box, mask)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"box": np.vstack(self.box), "counts": self.counts, "bits": self._bits}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], dimension: int) -> GridShape:
        counts = checked(arrays, "counts", "i", dimension)
        size = int(counts.astype(object).prod())
        bits = checked(arrays, "bits", "u", (size + 7) // 8)
        mask = np.unpackbits(bits.astype(np.uint8), count=size)
        if counts.min() < 1 or not mask.any():
            raise ValueError("the region's grid is empty")
        return cls(checked_box(arrays, "box", dimension), mask.reshape(counts))


def shape_of_grid(frame: Frame, origin: np.ndarray, steps: np.ndarray, mask: np.ndarray) -> GridShape:
    """Cells centred on the points `origin + index @ steps` at which `mask[index]` is true."""
    mask = np.asarray(mask, bool)
    if not mask.any():
        raise InputError("A snapshot has no valid samples. Leave it out.")
    used = [np.flatnonzero(np.moveaxis(mask, axis, 0).any(tuple(range(1, mask.ndim)))) for axis in range(mask.ndim)]
    mask = mask[tuple(slice(rows[0], rows[-1] + 1) for rows in used)]
    local_steps = np.asarray(steps, np.float64) @ frame.axes.T
    corner = frame.local(np.asarray(origin, np.float64)) + np.array([rows[0] - 0.5 for rows in used]) @ local_steps
    return GridShape(Box(corner, local_steps * np.array(mask.shape)[:, None]), mask)


def _corners(dimension: int) -> np.ndarray:
    return np.array(list(itertools.product((0, 1), repeat=dimension)))
