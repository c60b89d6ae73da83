"""Turning the VTK data sets of a series into samples."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from ..core.errors import InputError
from ..data.layout import Samples
from ..data.missing import flag_reason, flagged, is_flag
from ..data.names import ArrayChoice
from ..data.times import as_time
from .cells import cell_values, is_well_formed, top_dimension
from .mesh_layout import MeshLayout
from .parts import Part
from .sampling import leaves, shallow_copy

_MAX_POINTS = 2_000_000_000


class MeshSampler:
    """Samples one step after another. A mesh that equals the last one is not processed again."""

    def __init__(self, choice: ArrayChoice) -> None:
        self._choice = choice
        self._layout: MeshLayout | None = None
        self._first: tuple[int, str] | None = None  # How many parts of the first step lack the array, and its label.

    def __call__(self, mesh: Any, label: str) -> Samples:
        """The samples of a data set or of a composite one."""
        datasets = _interior(mesh)
        if not datasets:
            raise InputError(f"{label} holds no points, so it may be incomplete. Write it again, or leave it out.")
        components = {name: array.GetNumberOfComponents() for part in datasets for name, array in numeric_arrays(part)}
        name = self._choice.among(components, label)
        holders = [part for part in datasets if part.GetCellData().HasArray(name) or part.GetPointData().HasArray(name)]
        self._check_holders(len(datasets) - len(holders), name, label)
        holders = [_with_cell_values(part, name, label) for part in holders]
        sited = [(part, bool(part.GetCellData().HasArray(name))) for part in holders]
        layout = self._layout = self._layout_of(sited, label)
        arrays = [_values(part, at_cells, name, label) for part, at_cells in sited]
        invalid = None
        if flags := [own for own, count in components.items() if count == 1 and own != name and is_flag(own)]:
            marks = [_flagged(part, at_cells, flags, label) for part, at_cells in sited]
            invalid = flag_reason(flags), layout.values(marks, label) > 0
        return Samples(layout, layout.values(arrays, label), stored_time(mesh), invalid)

    def _layout_of(self, sited: list[tuple[Any, bool]], label: str) -> MeshLayout:
        earlier = self._layout.parts if self._layout else []
        parts = []
        for index, (dataset, at_cells) in enumerate(sited):
            part = earlier[index].carried_to(dataset, at_cells) if index < len(earlier) else None
            if part is None:
                check_well_formed([dataset], label)
            parts.append(part or Part(dataset, at_cells))
        return self._layout if self._layout and parts == earlier else MeshLayout(parts, label)

    def _check_holders(self, lacking: int, name: str, label: str) -> None:
        """Solid blocks beside the fluid never have the array, but a block that loses it is damaged."""
        self._first = self._first or (lacking, label)
        if bool(lacking) != bool(self._first[0]):
            culprit = label if lacking else self._first[1]
            raise InputError(f"A part of {culprit} lacks {name!r}, so it may be incomplete. Write it again.")


def check_well_formed(datasets: Iterable[Any], label: str) -> None:
    for dataset in datasets:
        # A regular grid needs no bytes for its points, so the size of its file sets no limit.
        if dataset.GetNumberOfPoints() > _MAX_POINTS:
            raise InputError(f"{label} claims more than {_MAX_POINTS:,} points. Crop it, or make it coarser.")
        if not is_well_formed(dataset):
            raise InputError(f"{label} is damaged: its cells use points that it does not have. Write it again.")


def stored_time(mesh: Any) -> float | None:
    """The time in the field data of a mesh, or else of one of its blocks."""
    for holder in (mesh, *leaves(mesh)):
        for name in ("TimeValue", "TIME"):
            array = holder.GetFieldData().GetArray(name)
            if array is not None and array.GetNumberOfValues():
                return as_time(vtk_to_numpy(array).flat[0])
    return None


def numeric_arrays(dataset: Any) -> Iterator[tuple[str, Any]]:
    """The named point arrays, then the cell arrays."""
    for data in (dataset.GetPointData(), dataset.GetCellData()):
        for index in range(data.GetNumberOfArrays()):
            array = data.GetArray(index)
            if array is not None and array.GetName() and not array.IsA("vtkBitArray"):
                yield array.GetName(), array


def _interior(mesh: Any) -> list[Any]:
    """The blocks of the top dimension. The others are boundary patches, probes and particles."""
    datasets = [dataset for dataset in leaves(mesh) if dataset.GetNumberOfPoints()]
    if len(datasets) < 2:
        return datasets
    dimensions = [top_dimension(dataset) for dataset in datasets]
    top = max(dimensions)
    return [dataset for dataset, dimension in zip(datasets, dimensions) if dimension == top]


def _with_cell_values(dataset: Any, name: str, label: str) -> Any:
    """Firedrake and others write a field that is constant in each cell as point data, on corners of its own."""
    if dataset.GetCellData().HasArray(name):
        return dataset
    values = cell_values(dataset, _values(dataset, False, name, label))
    if values is None:
        return dataset
    dataset, array = shallow_copy(dataset), numpy_to_vtk(values, deep=True)
    array.SetName(name)
    dataset.GetCellData().AddArray(array)
    return dataset


def _flagged(dataset: Any, at_cells: bool, flags: list[str], label: str) -> np.ndarray:
    """Which of the concentration's values the flags at the same sites turn down."""
    data = dataset.GetCellData() if at_cells else dataset.GetPointData()
    marks = np.zeros(dataset.GetNumberOfCells() if at_cells else dataset.GetNumberOfPoints(), bool)
    for name in filter(data.HasArray, flags):
        marks |= flagged(name, _values(dataset, at_cells, name, label))
    return marks


def _values(dataset: Any, at_cells: bool, name: str, label: str) -> np.ndarray:
    data, count = (
        (dataset.GetCellData(), dataset.GetNumberOfCells())
        if at_cells
        else (dataset.GetPointData(), dataset.GetNumberOfPoints())
    )
    values = vtk_to_numpy(data.GetArray(name))
    if values.shape != (count,):
        sites = "cells" if at_cells else "points"
        raise InputError(f"{label} has {count} {sites} but {values.size} values of {name!r}. Write it again.")
    return values
