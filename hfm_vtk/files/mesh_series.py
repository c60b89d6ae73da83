"""The steps of an input as PyVista meshes, to write results on or to compare with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyvista as pv

from ..data.times import in_time_order
from ..meshes.samples import check_well_formed, numeric_arrays, stored_time
from ..meshes.sampling import leaves, points_of
from .pyvista_mesh import as_pyvista
from .readers import Series, Step


class MeshSeries(Sequence[Any]):
    """Meshes in time order, each loaded when asked for. `times` is None where the input has none."""

    def __init__(self, series: Series) -> None:
        self.sources = tuple(dict.fromkeys(series.sources))
        self._steps = list(series.steps)
        self.times: np.ndarray | None = None
        stored = _stored_times(self._steps)
        if stored is not None:
            order = in_time_order(stored, [step.label for step in self._steps], self._identical)
            self._steps = [self._steps[index] for index in order]
            self.times = np.array(stored)[order]

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[step] for step in range(len(self))[index]]
        mesh = as_pyvista(self._steps[index].load())
        check_well_formed(leaves(mesh), self._steps[index].label)
        return mesh

    def _identical(self, first: int, second: int) -> bool:
        a, b = _contents(self[first]), _contents(self[second])
        return len(a) == len(b) and all(np.array_equal(x, y, equal_nan=True) for x, y in zip(a, b))


def _stored_times(steps: Sequence[Step]) -> list[float] | None:
    times = []
    for step in steps:
        time = stored_time(as_pyvista(step.load())) if step.time is None else step.time
        if time is None:
            return None
        times.append(time)
    return times if len(times) == 1 or len(set(times)) > 1 else None


def _contents(mesh: Any) -> list[np.ndarray]:
    parts = list(leaves(mesh))
    return [points_of(part) for part in parts] + [
        pv.convert_array(array) for part in parts for _, array in numeric_arrays(part)
    ]
