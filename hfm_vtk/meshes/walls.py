"""Walls, and the outlines of regions, from VTK data sets."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkTriangleFilter
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

from ..core.errors import InputError
from ..geometry.boundary import first_copies, unshared
from ..geometry.orientation import loose_vertices
from ..geometry.region import Region
from ..geometry.shapes.mesh import facet_normals
from ..geometry.wall import Wall
from .cells import extract, top_dimension
from .parts import Part
from .sampling import check_mesh, leaves, points_of
from .seams import locator_of, merge_points

_WANTED = {2: "a curve of line cells in the data's plane, or a surface across it", 3: "a surface"}
_SAME_POINT = 1e-6  # of the wall's size


def is_wall(mesh: Any, region: Region) -> bool:
    """Whether the mesh is a surface in a 3D flow, or in a 2D flow a curve or a surface that stands across the plane."""
    parts = _parts(mesh)
    dimension = max(map(top_dimension, parts), default=0)
    if dimension == 2 == region.frame.dimension:
        return any(_stands_across(part, region) for part in parts if top_dimension(part) == 2)
    return dimension == region.frame.dimension - 1


def wall_of(mesh: Any, region: Region, label: str) -> Wall:
    """The wall that a mesh gives. In 2D a flat figure, such as a disc, gives its outline."""
    frame, parts = region.frame, _parts(mesh)
    if any(top_dimension(part) == 3 for part in parts):
        raise InputError(f"{label} has solid cells. Give the wall alone, as {_WANTED[frame.dimension]}.")
    wall = outline_of(mesh, region, label)
    if not is_wall(mesh, region):
        fluid = frame.local(region.quadrature(region.time_span[0]))
        if ((fluid > wall.vertices.min(0)) & (fluid < wall.vertices.max(0))).all(1).mean() > 0.9:
            raise InputError(f"{label} is a flat mesh over the whole region. Give the wall alone, as {_WANTED[2]}.")
    return wall


def outline_of(mesh: Any, region: Region, label: str) -> Wall:
    """The facets of a surface or of a solid's surface; in 2D, of a curve or of where these meet the plane."""
    frame = region.frame
    parts = [part for part in _parts(mesh) if top_dimension(part) >= frame.dimension - 1]
    if not parts:
        raise InputError(f"{label} has no cells that could bound a flow. Give {_WANTED[frame.dimension]}.")
    cells = [_simplices(part) for part in parts]
    if not all(np.isfinite(own).all() for own in cells):
        raise InputError(f"{label} has points whose coordinates are NaN or infinite. Remove or correct them.")
    if frame.dimension == 2:
        cells = _in_plane(cells, [_stands_across(part, region) for part in parts], region)
    corners = frame.local(np.concatenate(cells))
    if not len(corners):
        raise region.outside_error(label)
    vertices, facets = _merged(corners)
    # Blocks may repeat facets, and exports hold facets of no area.
    facets = facets[np.sort(np.unique(np.sort(facets, axis=1), axis=0, return_index=True)[1])]
    facets = facets[facet_normals(vertices[facets]).any(1)]
    if not len(facets):
        raise InputError(f"{label} has only cells of no size. Give {_WANTED[frame.dimension]}.")
    return Wall(vertices, facets, label)


def nearest_vertices(wall: Wall, local: np.ndarray) -> np.ndarray:
    """The number of the wall's vertex at, or nearest to, each point in local coordinates."""
    used = np.unique(wall.facets)
    locator = locator_of(_spatial(wall.vertices[used]))
    return used[list(map(locator.FindClosestPoint, _spatial(local).tolist()))]


def _spatial(points: np.ndarray) -> np.ndarray:
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def _parts(mesh: Any) -> list[Any]:
    check_mesh(mesh)
    return [part for part in leaves(mesh) if part.GetNumberOfCells()]


def _simplices(dataset: Any) -> np.ndarray:
    """The (n, 3, 3) triangles of a data set's surface, or the (n, 2, 3) segments of its curves."""
    part = Part(dataset, at_cells=True)
    surface, triangles = vtkDataSetSurfaceFilter(), vtkTriangleFilter()
    surface.SetInputData(extract(part.dataset, part.cells))
    triangles.SetInputConnection(surface.GetOutputPort())
    triangles.Update()
    result = triangles.GetOutput()
    cells, corners = (result.GetLines(), 2) if part.dimension == 1 else (result.GetPolys(), 3)
    return points_of(result)[vtk_to_numpy(cells.GetConnectivityArray()).reshape(-1, corners)]


def _heights(points: np.ndarray, region: Region) -> np.ndarray:
    return (points - region.frame.origin) @ np.cross(*region.frame.axes)


def _stands_across(dataset: Any, region: Region) -> bool:
    corners = np.stack(np.meshgrid(*np.reshape(dataset.GetBounds(), (3, 2))), axis=-1).reshape(-1, 3)
    least = max(region.frame.half_thickness, 1e-6 * np.abs(corners).max())
    # The bounds settle it for most meshes, which are asked about at every time step.
    return bool(np.ptp(_heights(corners, region)) > least and np.ptp(_heights(points_of(dataset), region)) > least)


def _in_plane(cells: list[np.ndarray], across: list[bool], region: Region) -> list[np.ndarray]:
    """The (n, 2, 3) segments that curves and surfaces leave in the plane."""
    held = [own[region.frame.holds(own.mean(1))] for own in cells]
    segments = [np.empty((0, 2, 3)), *(own for own in held if own.shape[1] == 2)]
    sides = [own for own, stands in zip(cells, across) if stands and own.shape[1] == 3]
    flat = [own for own in held if own.shape[1] == 3 and len(own)]
    if sides:
        segments.append(_section(np.concatenate(sides), region))
    elif flat and len(segments) == 1:
        points, triangles = _merged(np.concatenate(flat))
        edges = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2)
        segments.append(points[edges[unshared(edges)]])
    return segments


def _section(triangles: np.ndarray, region: Region) -> np.ndarray:
    """Where triangles cross the plane. A surface that ends at the plane is cut just within its end."""
    heights = _heights(triangles, region)
    low, high = heights.min(), heights.max()
    if max(low, -high) > region.frame.half_thickness:
        return np.empty((0, 2, 3))
    heights -= np.clip(0, low + 1e-3 * (high - low), high - 1e-3 * (high - low))
    following = np.roll(heights, -1, axis=1)
    crossed = (heights > 0) != (following > 0)
    share = (heights[crossed] / (heights - following)[crossed])[:, None]
    return ((1 - share) * triangles[crossed] + share * np.roll(triangles, -1, axis=1)[crossed]).reshape(-1, 2, 3)


def _merged(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distinct points, and the facets as rows of their numbers."""
    points = corners.reshape(-1, corners.shape[2])
    number = first_copies(points)
    # Seams may differ by rounding. The search for that is slow on graded meshes, so it gets only the loose ends.
    loose, same = loose_vertices(number.reshape(corners.shape[:2])), np.arange(len(points))
    first, copy_of = merge_points(_spatial(points[loose]), _SAME_POINT * np.ptp(points, axis=0).max())
    same[loose] = loose[first][copy_of]
    used, number = np.unique(same[number], return_inverse=True)
    return points[used], number.reshape(corners.shape[:2])
