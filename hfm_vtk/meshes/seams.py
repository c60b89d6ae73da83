"""Finding points that are stored more than once."""

from __future__ import annotations

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkPolyData, vtkStaticPointLocator

# A unit vector along no row or diagonal of any likely mesh.
_OBLIQUE = np.sqrt(np.array([np.pi, np.e, np.euler_gamma]) / (np.pi + np.e + np.euler_gamma))


def merge_points(points: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the first copies, and for every point the place of its first copy among those."""
    original = np.arange(len(points))
    # Copies are neighbours along any direction, so a sort spares the slower search most of the points.
    along = points @ _OBLIQUE
    order = np.argsort(along)
    close = np.flatnonzero(np.diff(along[order]) <= tolerance)
    if len(close):
        suspects = np.unique(order[np.concatenate([close, close + 1])])
        original[suspects] = suspects[_first_copies(points[suspects], tolerance)]
    is_first = original == np.arange(len(points))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[original]


def locator_of(points: np.ndarray) -> vtkStaticPointLocator:
    stored = vtkPoints()
    stored.SetData(numpy_to_vtk(points, deep=True))
    cloud = vtkPolyData()
    cloud.SetPoints(stored)
    locator = vtkStaticPointLocator()
    locator.SetDataSet(cloud)
    locator.BuildLocator()
    return locator


def _first_copies(points: np.ndarray, tolerance: float) -> np.ndarray:
    groups = [0] * len(points)
    locator_of(points - points[0]).MergePoints(tolerance, groups)
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return first[group]
