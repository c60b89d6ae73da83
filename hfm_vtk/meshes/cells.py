"""The cells of any kind of VTK data set, as NumPy arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDoubleArray
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkGenericCell

from .sampling import points_of

_PROBED_CELLS = 40


def is_structured(dataset: Any) -> bool:
    return any(dataset.IsA(kind) for kind in ("vtkImageData", "vtkRectilinearGrid", "vtkStructuredGrid"))


def point_counts(dataset: Any) -> np.ndarray:
    """The numbers of points along the three axes of a structured data set."""
    return np.diff(np.reshape(dataset.GetExtent(), (3, 2))).ravel() + 1


def index_to_world(image: Any) -> np.ndarray:
    """The (3, 4) affine map from an image's indices to positions."""
    matrix = image.GetIndexToPhysicalMatrix()  # Its GetData gives a bare pointer in ParaView 5.11.
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(3)])


def geometry(dataset: Any) -> list[np.ndarray]:
    """Arrays, none of them copied, that are equal for two data sets only if their points and cells are."""
    arrays = [np.array(dataset.GetExtent())] if is_structured(dataset) else []
    if dataset.IsA("vtkImageData"):
        return [*arrays, index_to_world(dataset)]
    if dataset.IsA("vtkRectilinearGrid"):
        stored = [dataset.GetXCoordinates(), dataset.GetYCoordinates(), dataset.GetZCoordinates()]
    else:
        stored = [dataset.GetPoints().GetData()]
    for cells in _cell_arrays(dataset):
        stored += [cells.GetOffsetsArray(), cells.GetConnectivityArray()]
    return arrays + [vtk_to_numpy(array) for array in stored]


def is_well_formed(dataset: Any) -> bool:
    """Whether every node of every cell is a point. VTK does not check, and crashes later."""
    count = dataset.GetNumberOfPoints()
    if is_structured(dataset):
        return bool(point_counts(dataset).prod() == count)
    nodes = [vtk_to_numpy(cells.GetConnectivityArray()) for cells in _cell_arrays(dataset)]
    return all(own.min(initial=0) >= 0 and own.max(initial=0) < count for own in nodes)


def top_dimension(dataset: Any) -> int:
    """The dimension of the largest cells; 0 for bare points."""
    if dataset.GetNumberOfCells() == 0:
        return 0
    if is_structured(dataset):
        return int((point_counts(dataset) > 1).sum())
    if dataset.IsA("vtkPolyData"):
        return 2 if dataset.GetNumberOfPolys() + dataset.GetNumberOfStrips() else min(dataset.GetNumberOfLines(), 1)
    return max(_dimensions_by_type(dataset).values()) if dataset.IsA("vtkUnstructuredGrid") else 3


def top_cells(dataset: Any) -> np.ndarray:
    """Which cells have the top dimension. The others are boundary faces, edges and marker points."""
    count = dataset.GetNumberOfCells()
    if dataset.IsA("vtkPolyData"):
        return np.arange(count) >= dataset.GetNumberOfVerts() + dataset.GetNumberOfLines() * (
            top_dimension(dataset) > 1
        )
    dimensions = _dimensions_by_type(dataset) if dataset.IsA("vtkUnstructuredGrid") else {}
    if len(set(dimensions.values())) < 2:
        return np.ones(count, bool)
    types = np.fromiter(map(dataset.GetCellType, range(count)), int, count)
    return np.isin(types, [kind for kind, dimension in dimensions.items() if dimension == max(dimensions.values())])


def cell_centres(dataset: Any) -> np.ndarray:
    if dataset.IsA("vtkImageData") or dataset.IsA("vtkRectilinearGrid"):
        # Boxes: halfway between opposite corners.
        corners = points_of(dataset).reshape(*point_counts(dataset)[::-1], 3)
        low = tuple(slice(max(size - 1, 1)) for size in corners.shape[:3])
        high = tuple(slice(min(size - 1, 1), None) for size in corners.shape[:3])
        return ((corners[low] + corners[high]) / 2).reshape(-1, 3)
    from vtkmodules.vtkFiltersCore import vtkCellCenters

    centres = vtkDoubleArray()
    centres.SetNumberOfComponents(3)
    centres.SetNumberOfTuples(dataset.GetNumberOfCells())
    vtkCellCenters.ComputeCellCenters(dataset, centres)
    return vtk_to_numpy(centres)


def cells_touching(dataset: Any, points: np.ndarray) -> np.ndarray:
    """Which cells have a node among the marked points."""
    sizes, nodes = _cell_nodes(dataset)
    touching = np.zeros(len(sizes), bool)
    touching[np.repeat(np.arange(len(sizes)), sizes)[points[nodes]]] = True
    return touching


def points_in(dataset: Any, cells: np.ndarray) -> np.ndarray:
    """Which points are nodes of the marked cells."""
    used = np.full(dataset.GetNumberOfPoints(), is_structured(dataset) and cells.all())
    if not used.all():
        sizes, nodes = _cell_nodes(dataset)
        used[nodes if cells.all() else nodes[np.repeat(cells, sizes)]] = True
    return used


def cell_values(dataset: Any, at_points: np.ndarray) -> np.ndarray | None:
    """The value of each cell, if every cell has points of its own and one value at them all."""
    if sum(cells.GetNumberOfConnectivityIds() for cells in _cell_arrays(dataset)) != len(at_points):
        return None
    if dataset.GetNumberOfCells() < 2 or not is_well_formed(dataset) or top_dimension(dataset) < 2:
        return None
    sizes, nodes = _cell_nodes(dataset)
    if not sizes.all() or np.bincount(nodes).max() > 1:
        return None
    values = at_points[nodes[np.cumsum(sizes) - 1]]
    return values if np.array_equal(np.repeat(values, sizes), at_points[nodes], equal_nan=True) else None


def probe_cells(dataset: Any, cells: np.ndarray) -> list[np.ndarray]:
    """The corners of a seeded few of the marked cells."""
    marked = np.flatnonzero(cells)
    if len(marked) > _PROBED_CELLS:
        marked = np.random.default_rng(0).choice(marked, _PROBED_CELLS)
    return [corners_of(dataset.GetCell(index)) for index in marked]


def corners_of(cell: Any) -> np.ndarray:
    return np.array(list(map(cell.GetPoints().GetPoint, range(cell.GetNumberOfPoints()))))


def bare_copy(dataset: Any) -> Any:
    """The points and cells without their arrays, safe from later changes to `dataset`."""
    shared, copy = dataset.NewInstance(), dataset.NewInstance()
    shared.CopyStructure(dataset)
    copy.DeepCopy(shared)
    return copy


def with_points_of(dataset: Any, moved: Any) -> Any:
    """The cells of `dataset`, shared, on a copy of the points of `moved`."""
    copy, points = dataset.NewInstance(), moved.GetPoints().NewInstance()
    copy.CopyStructure(dataset)
    points.DeepCopy(moved.GetPoints())
    copy.SetPoints(points)
    return copy


def extract(dataset: Any, cells: np.ndarray) -> Any:
    """A data set of the marked cells alone."""
    if cells.all():
        return dataset
    from vtkmodules.vtkFiltersCore import vtkThreshold

    marks = numpy_to_vtk(cells.astype(np.uint8), deep=True)
    marks.SetName("kept")
    marked = dataset.NewInstance()
    marked.CopyStructure(dataset)
    marked.GetCellData().AddArray(marks)
    threshold = vtkThreshold()
    threshold.SetInputData(marked)
    threshold.SetInputArrayToProcess(0, 0, 0, vtkDataObject.FIELD_ASSOCIATION_CELLS, "kept")
    threshold.SetLowerThreshold(0.5)
    threshold.Update()
    return threshold.GetOutput()


def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """The arrays end to end, without copying a lone one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _cell_arrays(dataset: Any) -> list[Any]:
    if is_structured(dataset) or dataset.GetNumberOfCells() == 0:
        return []
    if dataset.IsA("vtkPolyData"):
        kinds = dataset.GetVerts(), dataset.GetLines(), dataset.GetPolys(), dataset.GetStrips()
        return [cells for cells in kinds if cells.GetNumberOfCells()]
    return [dataset.GetCells()]


def _cell_nodes(dataset: Any) -> tuple[np.ndarray, np.ndarray]:
    """The number of nodes of each cell, and the nodes of one cell after another."""
    if is_structured(dataset):
        index = np.arange(dataset.GetNumberOfPoints()).reshape(point_counts(dataset)[::-1]).squeeze()
        corners = [index[ends].ravel() for ends in product((slice(-1), slice(1, None)), repeat=index.ndim)]
        return np.full(len(corners[0]), len(corners)), np.stack(corners, axis=1).ravel()
    arrays = _cell_arrays(dataset)
    sizes = joined([np.diff(vtk_to_numpy(cells.GetOffsetsArray())) for cells in arrays])
    return sizes, joined([vtk_to_numpy(cells.GetConnectivityArray()) for cells in arrays])


def _dimensions_by_type(grid: Any) -> dict[int, int]:
    types = vtk_to_numpy(grid.GetDistinctCellTypesArray()).tolist()
    return {kind: _dimension_of(kind) for kind in types}


@cache
def _dimension_of(kind: int) -> int:
    cell = vtkGenericCell()
    cell.SetCellType(kind)
    return int(cell.GetCellDimension())
