"""What a VTK data set holds, as NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyvista
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import VTK_VERTEX, vtkUnstructuredGrid
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkFiltersGeneral import vtkImageDataToPointSet

from ...meshes.sampling import leaves, points_of, set_aside_name

Arrays = dict[str, np.ndarray]


def numbers_of(array: Any) -> np.ndarray:
    if array.IsA("vtkBitArray"):
        unpacked = vtkUnsignedCharArray()
        unpacked.DeepCopy(array)
        array = unpacked
    return vtk_to_numpy(array)


def numeric_arrays(attributes: Any) -> Arrays:
    arrays = (attributes.GetArray(index) for index in range(attributes.GetNumberOfArrays()))
    return {array.GetName(): numbers_of(array) for array in arrays if array is not None and array.GetName()}


def cell_lists(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """The offsets, with their leading 0, and the connectivity of a vtkCellArray."""
    if cells is None or cells.GetNumberOfCells() == 0:
        return np.zeros(1, np.int64), np.empty(0, np.int64)
    offsets, connectivity = vtk_to_numpy(cells.GetOffsetsArray()), vtk_to_numpy(cells.GetConnectivityArray())
    return offsets.astype(np.int64, copy=False), connectivity.astype(np.int64, copy=False)


def cell_types(grid: Any) -> np.ndarray:
    return np.asarray(pyvista.wrap(grid).celltypes, np.uint8) if grid.GetNumberOfCells() else np.empty(0, np.uint8)


def filled_parts(mesh: Any) -> list[Any]:
    return [part for part in leaves(mesh) if part.GetNumberOfPoints()]


def as_unstructured(mesh: Any) -> Any:
    """All blocks as one unstructured grid, with the arrays that they share. Bare points become vertices."""
    parts = filled_parts(mesh) or list(leaves(mesh))[:1]
    if len(parts) == 1 and parts[0].IsA("vtkUnstructuredGrid") and parts[0].GetNumberOfCells():
        return parts[0]
    if not any(part.GetNumberOfPoints() for part in parts):
        return _vertices(parts[0]) if parts else vtkUnstructuredGrid()
    append = vtkAppendFilter()
    append.SetOutputPointsPrecision(append.DOUBLE_PRECISION)
    for part in parts:
        append.AddInputData(_with_true_cells(part))
    append.Update()
    grid = append.GetOutput()
    grid.GetFieldData().ShallowCopy(mesh.GetFieldData())
    return grid


def as_table(mesh: Any, reserved: tuple[str, ...]) -> tuple[np.ndarray, Arrays]:
    """The points of all blocks and the point arrays that they share, with none named as in `reserved`."""
    parts = filled_parts(mesh) or list(leaves(mesh))[:1]
    points = np.concatenate([np.empty((0, 3)), *map(points_of, parts)])
    own = [numeric_arrays(part.GetPointData()) for part in parts]
    table = {}
    for name, first in own[0].items() if own else ():
        if all(name in arrays and arrays[name].shape[1:] == first.shape[1:] for arrays in own):
            column = set_aside_name(name, {*reserved, *own[0]}) if name in reserved else name
            table[column] = np.concatenate([arrays[name] for arrays in own])
    return points, table


def _with_true_cells(dataset: Any) -> Any:
    if not dataset.GetNumberOfCells():
        return _vertices(dataset)
    if dataset.IsA("vtkImageData") and not dataset.GetDirectionMatrix().IsIdentity():
        # It would turn into pixels or voxels, which VTK takes to lie along the axes.
        converter = vtkImageDataToPointSet()
        converter.SetInputData(dataset)
        converter.Update()
        return converter.GetOutput()
    return dataset


def _vertices(dataset: Any) -> Any:
    count = dataset.GetNumberOfPoints()
    grid = pyvista.UnstructuredGrid()
    if count:
        grid = pyvista.UnstructuredGrid({VTK_VERTEX: np.arange(count)[:, None]}, points_of(dataset))
    grid.GetPointData().ShallowCopy(dataset.GetPointData())
    return grid
