"""A known flow in a VTK data set: its fields, where they are, and how much of the mesh each value stands for."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter

from ..core.errors import InputError
from ..data.missing import flagged, is_flag
from ..data.reference import COMPARED, Reference, choose_arrays
from .cells import top_dimension
from .parts import Part
from .samples import numeric_arrays
from .sampling import leaves, points_of

_SIZE_ARRAYS = {1: "Length", 2: "Area", 3: "Volume"}


class _Sites(NamedTuple):
    """The points or the cells of one part of a mesh."""

    points: np.ndarray
    weights: np.ndarray
    arrays: dict[str, np.ndarray]  # each (n, components)


def references_in(
    mesh: Any, time: float, names: Mapping[str, str | None], label: str, only: Collection[str] = COMPARED
) -> Iterator[Reference]:
    """The fields on the cells, then those only on the points. `names` overrides the usual names of their arrays."""
    # Boundary patches and the like have no share in the volume.
    top = max(map(top_dimension, leaves(mesh)), default=0)
    datasets = [dataset for dataset in leaves(mesh) if dataset.GetNumberOfPoints() and top_dimension(dataset) == top]
    on_cells, on_points = ([_sites(dataset, at_cells) for dataset in datasets] for at_cells in (True, False))
    components = {name: values.shape[1] for sites in on_points + on_cells for name, values in sites.arrays.items()}
    remaining = choose_arrays(components, names, label, only)
    for parts in (on_cells, on_points):
        present = {None, *(name for sites in parts for name in sites.arrays)}
        here = [field for field, arrays in remaining.items() if present.issuperset(arrays)]
        fields = {field: _gather(parts, remaining.pop(field), field == "velocity") for field in here}
        if fields:
            weights = np.concatenate([sites.weights for sites in parts])
            points = np.concatenate([sites.points for sites in parts])
            counted = weights > 0
            yield Reference(time, points[counted], weights[counted], {k: v[counted] for k, v in fields.items()})
    if remaining:
        raise InputError(
            f"The velocity's components in {label} are partly point and partly cell data. Store all alike."
        )


def _gather(parts: Sequence[_Sites], names: Sequence[str | None], is_vector: bool) -> np.ndarray:
    """The named arrays side by side, over all parts, with NaN for whatever a part lacks."""
    blocks = []
    for sites in parts:
        block = np.full((len(sites.points), 3), np.nan)
        for column, name in enumerate(names):
            if name in sites.arrays:
                block[:, column : column + sites.arrays[name].shape[1]] = sites.arrays[name]
        for name, flags in sites.arrays.items():
            if is_flag(name):
                block[flagged(name, flags[:, 0])] = np.nan
        blocks.append(block if is_vector else block[:, 0])
    return np.concatenate(blocks)


def _sites(dataset: Any, at_cells: bool) -> _Sites:
    data = dataset.GetCellData() if at_cells else dataset.GetPointData()
    arrays = {
        name: vtk_to_numpy(array).reshape(-1, array.GetNumberOfComponents())
        for name, array in numeric_arrays(dataset)
        if data.GetArray(name) is array
    }
    if not arrays:
        return _Sites(np.empty((0, 3)), np.empty(0), {})
    part = Part(dataset, at_cells)
    points, counted = part.sites(points_of(dataset))
    return _Sites(points, _weights(part) if part.dimension else counted.astype(float), arrays)


def _weights(part: Part) -> np.ndarray:
    """The size of each cell that counts, or each point's share of the cells around it."""
    grid = _run(vtkAppendFilter(), part.dataset)
    measured = _run(vtkCellSizeFilter(), grid).GetCellData().GetArray(_SIZE_ARRAYS[part.dimension])
    sizes = abs(vtk_to_numpy(measured)) * part.cells
    if part.at_cells:
        return sizes
    counts = np.diff(vtk_to_numpy(grid.GetCells().GetOffsetsArray()))
    nodes = vtk_to_numpy(grid.GetCells().GetConnectivityArray())
    return np.bincount(nodes, np.repeat(sizes / np.maximum(counts, 1), counts), grid.GetNumberOfPoints())


def _run(algorithm: Any, dataset: Any) -> Any:
    algorithm.SetInputData(dataset)
    algorithm.Update()
    return algorithm.GetOutput()
