"""The part of an extent that lies within a closed surface."""

from __future__ import annotations

import itertools
from functools import cached_property

import numpy as np

from .grid import GridShape
from .shape import Box, Shape, even_points

_VOLUME_POINTS = 1 << 15
_COARSE_CELLS = 1 << 18


class CutShape(Shape):
    """The part of a shape that is in the body of another."""

    def __init__(self, whole: Shape, cut: Shape) -> None:
        self.whole, self.cut = whole, cut
        outlines = whole.outline(), cut.outline()
        low, high = np.maximum(*(own.min(0) for own in outlines)), np.minimum(*(own.max(0) for own in outlines))
        self._upright = Box(low, np.diag((high - low).clip(0)))
        self.box = min(self._upright, whole.box, cut.box, key=lambda box: abs(np.linalg.det(box.edges)))

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self.whole.contains(points) & self.cut.in_body(points)

    def in_body(self, points: np.ndarray) -> np.ndarray:
        return self.whole.in_body(points) & self.cut.in_body(points)

    @cached_property
    def _volume(self) -> float:
        points = self.box.from_unit(even_points(0, _VOLUME_POINTS, len(self.box.corner)))
        return float(self.in_body(points).mean() * abs(np.linalg.det(self.box.edges)))

    def volume(self) -> float:
        return self._volume

    def outline(self) -> np.ndarray:
        return self._upright.from_unit(np.array(list(itertools.product((0, 1), repeat=len(self.box.corner)))))

    def coarser(self) -> GridShape:
        """The cells of a grid whose centres are inside, and their neighbours."""
        d = len(self.box.corner)
        counts = (round(_COARSE_CELLS ** (1 / d)),) * d
        mask = self.contains(self.box.from_unit((np.indices(counts).reshape(d, -1).T + 0.5) / counts)).reshape(counts)
        for axis in range(d):
            along = np.moveaxis(mask, axis, 0)
            along[1:] |= along[:-1]
            along[:-1] |= along[1:]
        return GridShape(self.box, mask)
