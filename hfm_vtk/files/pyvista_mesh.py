"""What a reader loads, as a PyVista mesh."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyvista as pv

from ..data.cloud import Cloud
from ..data.layout import Grid


def as_pyvista(data: Any) -> Any:
    """A loaded step as a PyVista mesh. A cloud becomes a grid if it is one, or else vertices."""
    if not isinstance(data, Cloud):
        return pv.wrap(data)
    layout = data.layout
    if not isinstance(layout, Grid):
        mesh, order = pv.PolyData(np.array(layout.points)), np.arange(len(layout.points))
    else:
        # VTK wants axes that grow, and y often falls from row to row.
        axes = [np.sort(axis) for axis in layout.axes]
        index = np.arange(len(layout.points)).reshape([len(axis) for axis in axes[::-1]])
        order = index[np.ix_(*(np.argsort(axis) for axis in layout.axes[::-1]))].ravel()
        mesh = pv.RectilinearGrid(*axes) if layout.spacing is None else _image(axes, np.abs(layout.spacing))
    for name, column in data.columns.items():
        mesh.point_data[name] = column.load()[order]
    return mesh


def _image(axes: list[np.ndarray], spacing: np.ndarray) -> Any:
    spacing = np.where(spacing > 0, spacing, spacing.max())
    return pv.ImageData(dimensions=[len(axis) for axis in axes], spacing=spacing, origin=[axis[0] for axis in axes])
