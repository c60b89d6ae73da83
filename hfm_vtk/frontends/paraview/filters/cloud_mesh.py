"""Snapshots as something that ParaView can draw: an image if their points lie on an even grid, or else vertices."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkPolyData

from ....data.snapshots import Snapshot, Snapshots

_LEAST_FILLED = 0.05
_OFF_GRID = 1e-2  # of a spacing: tables round their coordinates


def blank_mesh(snapshots: Snapshots) -> Any:
    """The image that all the steps' points lie on, or else empty vertices."""
    low, high = np.transpose(snapshots.describe()["bounds"])
    fullest = snapshots[int(snapshots.counts.argmax())].points
    gaps = np.array([np.diff(np.unique(column)).min(initial=np.inf) for column in fullest.T])
    cells = np.round((high - low) / gaps)
    if len(fullest) < _LEAST_FILLED * (cells + 1).prod():
        return vtkPolyData()
    spacing = np.where(cells > 0, (high - low) / np.maximum(cells, 1), gaps.min())
    checked = None
    for snapshot in snapshots:
        if snapshot.points is not checked:
            checked = snapshot.points
            index = (checked - low) / spacing
            if np.abs(index - index.round()).max() > _OFF_GRID:
                return vtkPolyData()
    image = vtkImageData()
    image.SetDimensions(*(cells + 1).astype(int))
    image.SetOrigin(*low)
    image.SetSpacing(*spacing)
    return image


def draw_on(output: Any, blank: Any, snapshot: Snapshot, name: str) -> None:
    output.Initialize()
    output.CopyStructure(blank)
    values = snapshot.concentration
    if blank.IsA("vtkImageData"):
        index = np.round((snapshot.points - blank.GetOrigin()) / blank.GetSpacing()).astype(int)
        values = np.full(blank.GetNumberOfPoints(), np.nan)
        values[np.ravel_multi_index(tuple(index.T), blank.GetDimensions(), order="F")] = snapshot.concentration
    else:
        points, vertices = vtkPoints(), vtkCellArray()
        points.SetData(numpy_to_vtk(snapshot.points, deep=True))
        vertices.SetData(1, numpy_to_vtkIdTypeArray(np.arange(len(values), dtype=np.int64), deep=True))
        output.SetPoints(points)
        output.SetVerts(vertices)
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    output.GetPointData().SetScalars(array)
