"""The extent of VTK data sets: the union of their cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkDataSet, vtkPointSet, vtkUnstructuredGrid
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

from ..geometry.boundary import Loops, first_copies, outer_edges, outward_triangles, unshared
from ..geometry.frame import SPARE, Frame
from ..geometry.shapes.cloud import shape_of_cloud
from ..geometry.shapes.mesh import MeshShape, facet_normals, unit
from ..geometry.shapes.shape import Shape


class _Boundary(NamedTuple):
    points: np.ndarray
    facets: np.ndarray
    margins: np.ndarray


def shape_of_cells(datasets: Sequence[vtkDataSet], frame: Frame) -> Shape:
    """The union of the cells. Data sets with no cells that fill the frame's dimensions are taken as a cloud."""
    datasets = [dataset for dataset in datasets if dataset.GetNumberOfPoints()]
    grids = [_bare_grid(dataset, frame.origin) for dataset in datasets]
    parts = [part for grid in grids if (part := _boundary(grid, frame))]
    if not parts:
        return shape_of_cloud(np.concatenate([np.empty((0, 3)), *map(_points, grids)]) + frame.origin, frame)
    offsets = np.cumsum([0, *(len(part.points) for part in parts)])
    points = np.concatenate([part.points for part in parts])
    facets = first_copies(points)[np.concatenate([part.facets + offset for part, offset in zip(parts, offsets)])]
    outer = unshared(facets)
    return MeshShape.of(points, facets[outer], np.concatenate([part.margins for part in parts])[outer])


def _bare_grid(dataset: vtkDataSet, origin: np.ndarray) -> vtkUnstructuredGrid:
    """The points and cells alone, moved to the origin: VTK takes the surface of curved cells in float32."""
    grid = dataset.NewInstance()
    grid.CopyStructure(dataset)
    if not isinstance(grid, vtkUnstructuredGrid):
        append = vtkAppendFilter()
        append.SetOutputPointsPrecision(vtkAlgorithm.DOUBLE_PRECISION)
        append.AddInputData(grid)
        append.Update()
        grid = append.GetOutput()
    moved = vtkPoints()
    moved.SetData(numpy_to_vtk(_points(grid) - origin, deep=True))
    grid.SetPoints(moved)
    return grid


def _boundary(grid: vtkUnstructuredGrid, frame: Frame) -> _Boundary | None:
    if not grid.GetNumberOfCells():
        return None
    surface, faces, cell_of_face = _surface(grid)
    dimensions = _cell_dimensions(grid, cell_of_face)
    wanted = dimensions == max(frame.dimension, dimensions.max(initial=0))
    if frame.dimension == 2 and dimensions.max(initial=0) == 3:
        # A slab is as wide at its mid-plane as on one of its sides.
        height = surface @ np.cross(frame.axes[0], frame.axes[1])
        wanted &= np.minimum.reduceat(height[faces.points], faces.starts) > height.min() + 0.75 * np.ptp(height)
    if not wanted.any():
        return None
    points, faces, cell_of_face = surface @ frame.axes.T, faces.take(np.flatnonzero(wanted)), cell_of_face[wanted]
    cells, cell_points = _loops(grid.GetCells()), _points(grid) @ frame.axes.T
    if frame.dimension == 2:
        facets, face = outer_edges(points, faces)
        normals = unit(facet_normals(points[facets]))
        margins = SPARE * cells.take(cell_of_face[face]).extents(cell_points, normals)
    else:
        cells = cells.take(cell_of_face)
        facets, face, areas = outward_triangles(points, faces, cells.means(cell_points))
        # A warped face bulges beyond the triangles that stand for it.
        margins = (SPARE * cells.extents(cell_points, unit(areas)) + faces.extents(points, unit(areas)) / 2)[face]
    used, numbers = np.unique(facets, return_inverse=True)
    return _Boundary(points[used], numbers.reshape(facets.shape), margins) if len(facets) else None


def _surface(grid: vtkUnstructuredGrid) -> tuple[np.ndarray, Loops, np.ndarray]:
    """The points and polygons of the flat cells and of the solid cells' outer faces, and the cell of each polygon."""
    # The filter's own record of the original cells is wrong for curved solid cells.
    numbers = numpy_to_vtk(np.arange(grid.GetNumberOfCells()), deep=True)
    numbers.SetName("cell")
    grid.GetCellData().AddArray(numbers)
    extract = vtkDataSetSurfaceFilter()
    extract.SetInputData(grid)
    extract.Update()
    surface = extract.GetOutput()
    first = surface.GetNumberOfVerts() + surface.GetNumberOfLines()
    cells = vtk_to_numpy(surface.GetCellData().GetArray("cell"))
    return _points(surface), _loops(surface.GetPolys()), cells[first : first + surface.GetNumberOfPolys()].copy()


def _cell_dimensions(grid: vtkUnstructuredGrid, cells: np.ndarray) -> np.ndarray:
    """The dimension of these cells. Mesh generators store boundary faces and edges beside the cells."""
    types = np.fromiter(map(grid.GetCellType, cells.tolist()), np.uint8)
    _, examples, kind = np.unique(types, return_index=True, return_inverse=True)
    return np.array([grid.GetCell(cell).GetCellDimension() for cell in cells[examples].tolist()], int)[kind]


def _points(mesh: vtkPointSet) -> np.ndarray:
    return vtk_to_numpy(mesh.GetPoints().GetData()).astype(np.float64)


def _loops(cells: vtkCellArray) -> Loops:
    points, offsets = vtk_to_numpy(cells.GetConnectivityArray()), vtk_to_numpy(cells.GetOffsetsArray())
    return Loops(points.astype(np.int64), np.diff(offsets).astype(np.int64))
