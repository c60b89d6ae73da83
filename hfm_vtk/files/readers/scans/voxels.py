"""A scanner's voxels, where they lie in its own coordinates."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ....data.cloud import Cloud, Column
from ....data.layout import Grid
from ..images.picture import COUNTS

_ROUNDING = 1e-4  # of a voxel's size


class Voxels:
    """Voxel (i, j, k) is at `origin` plus row i of the first of `offsets`, row j of the second and k of the third."""

    def __init__(self, origin: np.ndarray, offsets: list[np.ndarray]) -> None:
        self._origin, self._offsets = origin, offsets
        # The coordinate that each index runs along. One that has a single value takes what is left.
        along = [np.flatnonzero(np.ptp(own, axis=0) > _ROUNDING * np.ptp(own) / len(own)).tolist() for own in offsets]
        left = [axis for axis in range(3) if [axis] not in along]
        self._along = [own or [left.pop()] for own in along]

    @cached_property
    def _grid(self) -> Grid | None:
        if sorted(self._along) != [[0], [1], [2]]:
            return None
        own = [self._offsets[self._along.index([axis])][:, axis] for axis in range(3)]
        return Grid([start + offsets for start, offsets in zip(self._origin, own)])

    @cached_property
    def _oblique(self) -> Any:
        import pyvista as pv

        i, j, k = self._offsets
        return pv.StructuredGrid(*np.moveaxis(self._origin + i[:, None, None] + j[:, None] + k, -1, 0))

    def holding(self, load: Callable[[], np.ndarray], components: int = 1) -> Any:
        """A step whose values `load` gives as (i, j, k[, component])."""
        name, grid = COUNTS if components == 1 else "velocity", self._grid
        slowest_first = [2, 1, 0] if grid is None else [self._along.index([axis]) for axis in (2, 1, 0)]

        def values() -> np.ndarray:
            return np.moveaxis(load(), slowest_first, range(3)).reshape((-1,) if components == 1 else (-1, components))

        if grid is not None:
            return Cloud(grid, {name: Column(components, values)})
        mesh = self._oblique.copy(deep=False)
        mesh.point_data[name] = values()
        return mesh
