"""The extent of VTK data sets: the union of their cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkDataSet, vtkImageData, vtkPointSet, vtkUnstructuredGrid
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

from hfm_vtk.core.boundary import Loops, first_copies, outer_edges, outward_triangles, unshared
from hfm_vtk.core.frame import SPARE, Frame
from hfm_vtk.core.grid_shape import GridShape
from hfm_vtk.core.mesh_shape import MeshShape, facet_normals
from hfm_vtk.core.region import Shape, shape_of_cloud, shape_of_grid


class _Boundary(NamedTuple):
    points: np.ndarray
    facets: np.ndarray
    margins: np.ndarray


def shape_of_cells(datasets: Sequence[vtkDataSet], frame: Frame) -> Shape:
    """The union of the cells. Data sets with no cells that fill the frame's dimensions are taken as a cloud."""
    datasets = [dataset for dataset in datasets if dataset.GetNumberOfPoints()]
    if len(datasets) == 1 and (shape := _shape_of_image(datasets[0], frame)):
        return shape
    grids = [_bare_grid(dataset) for dataset in datasets]
    parts = [part for grid in grids if (part := _boundary(grid, frame))]
    if not parts:
        return shape_of_cloud(np.concatenate([np.empty((0, 3)), *map(_points, grids)]), frame)
    offsets = np.cumsum([0, *(len(part.points) for part in parts)])
    points = np.concatenate([part.points for part in parts])
    facets = first_copies(points)[np.concatenate([part.facets + offset for part, offset in zip(parts, offsets)])]
    outer = unshared(facets)
    return MeshShape.of(points, facets[outer], np.concatenate([part.margins for part in parts])[outer])


def _shape_of_image(image: vtkDataSet, frame: Frame) -> GridShape | None:
    """A whole image is one box of cells, which needs no search for its boundary."""
    if not isinstance(image, vtkImageData) or image.HasAnyBlankCells():
        return None
    counts = np.array(image.GetDimensions()) - 1
    if np.count_nonzero(counts) != frame.dimension:
        return None
    directions = np.reshape(image.GetDirectionMatrix().GetData(), (3, 3)).T
    steps = (directions * np.array(image.GetSpacing())[:, None])[counts > 0]
    return shape_of_grid(
        frame, np.array(image.GetPoint(0)) + steps.sum(0) / 2, steps, np.ones(counts[counts > 0], bool)
    )


def _bare_grid(dataset: vtkDataSet) -> vtkUnstructuredGrid:
    """The points and cells alone, so that no filter spends time on arrays."""
    bare = dataset.NewInstance()
    bare.CopyStructure(dataset)
    if isinstance(bare, vtkUnstructuredGrid):
        return bare
    append = vtkAppendFilter()
    append.SetOutputPointsPrecision(vtkAlgorithm.DOUBLE_PRECISION)
    append.AddInputData(bare)
    append.Update()
    return append.GetOutput()


def _boundary(grid: vtkUnstructuredGrid, frame: Frame) -> _Boundary | None:
    if not grid.GetNumberOfCells():
        return None
    world, faces, cell_of_face = _surface(grid)
    dimensions = _cell_dimensions(grid)[cell_of_face]
    wanted = dimensions == max(frame.dimension, dimensions.max(initial=0))
    if frame.dimension == 2 and dimensions.max(initial=0) == 3:
        # A slab is as wide at its mid-plane as on one of its sides.
        height = (world - frame.origin) @ np.cross(frame.axes[0], frame.axes[1])
        wanted &= np.minimum.reduceat(height[faces.points], faces.starts) > height.min() + 0.75 * np.ptp(height)
    if not wanted.any():
        return None
    points, faces, cell_of_face = frame.local(world), faces.take(np.flatnonzero(wanted)), cell_of_face[wanted]
    cells, cell_points = _loops(grid.GetCells()), frame.local(_points(grid))
    if frame.dimension == 2:
        facets, face = outer_edges(points, faces)
        normals = _unit(facet_normals(points[facets]))
        margins = SPARE * cells.take(cell_of_face[face]).extents(cell_points, normals)
    else:
        cells = cells.take(cell_of_face)
        facets, face, areas = outward_triangles(points, faces, cells.means(cell_points))
        # A warped face bulges beyond the triangles that stand for it.
        margins = (SPARE * cells.extents(cell_points, _unit(areas)) + faces.extents(points, _unit(areas)) / 2)[face]
    used, numbers = np.unique(facets, return_inverse=True)
    return _Boundary(points[used], numbers.reshape(facets.shape), margins) if len(facets) else None


def _surface(grid: vtkUnstructuredGrid) -> tuple[np.ndarray, Loops, np.ndarray]:
    """The points and polygons of the flat cells and of the solid cells' outer faces, and the cell of each polygon."""
    extract = vtkDataSetSurfaceFilter()
    extract.SetInputData(grid)
    extract.PassThroughCellIdsOn()
    extract.Update()
    surface = extract.GetOutput()
    first = surface.GetNumberOfVerts() + surface.GetNumberOfLines()
    cells = vtk_to_numpy(surface.GetCellData().GetArray(extract.GetOriginalCellIdsName()))
    return _points(surface), _loops(surface.GetPolys()), cells[first : first + surface.GetNumberOfPolys()].copy()


def _cell_dimensions(grid: vtkUnstructuredGrid) -> np.ndarray:
    """The dimension of each cell. Mesh generators store boundary faces and edges beside the cells."""
    types = vtk_to_numpy(grid.GetCellTypesArray() if hasattr(grid, "GetCellTypesArray") else grid.GetCellTypes())
    dimensions = np.zeros(256, np.uint8)
    for cell_type in np.flatnonzero(np.bincount(types)):
        dimensions[cell_type] = grid.GetCell(int(np.argmax(types == cell_type))).GetCellDimension()
    return dimensions[types]


def _points(mesh: vtkPointSet) -> np.ndarray:
    return vtk_to_numpy(mesh.GetPoints().GetData()).astype(np.float64)


def _loops(cells: vtkCellArray) -> Loops:
    points, offsets = vtk_to_numpy(cells.GetConnectivityArray()), vtk_to_numpy(cells.GetOffsetsArray())
    return Loops(points.astype(np.int64), np.diff(offsets).astype(np.int64))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)
