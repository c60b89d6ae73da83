"""The outline of a mask as smooth curves, to serve as a wall."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.errors import InputError
from .counts import Sensor
from .placement import Placement
from .stills import Still

_SMOOTHING = 4  # pixels along the curve
_MOST_SHIFT = 0.5  # pixels, which is all that the steps can hide; so corners and thin plates stay
_SPECK = 13  # vertices, as around 3 x 3 pixels


def outline_mesh(mask: Still, sensor: Sensor, placement: Placement) -> Any:
    """Lines between white and black. They end at the picture's edges, where the fluid goes on."""
    import pyvista as pv
    from contourpy import contour_generator

    if not mask.is_given:
        raise InputError("The wall is to be the mask's outline, but there is no mask. Give it with mask= or --mask.")
    lines: Any = contour_generator(z=sensor.whiteness(mask), line_type="Separate").lines(0.5)
    curves = [placement.to_plane(_smoothed(line)) for line in lines if len(line) > _SPECK]
    segments = np.concatenate([np.empty((0, 2, 2)), *(np.stack([own[:-1], own[1:]], axis=1) for own in curves)])
    points = segments[np.isfinite(segments).all((1, 2))].reshape(-1, 2)
    if not len(points):
        raise InputError(f"{mask.label} has no outline within the picture. Paint the solid black, and the fluid white.")
    points, ends = np.unique(points, axis=0, return_inverse=True)
    return pv.PolyData(np.pad(points, ((0, 0), (0, 1))), lines=pv.CellArray.from_regular_cells(ends.reshape(-1, 2)))


def _smoothed(line: np.ndarray) -> np.ndarray:
    from scipy.ndimage import gaussian_filter1d

    closed, margin = np.array_equal(line[0], line[-1]), 8 * _SMOOTHING
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))]
    even = np.linspace(0, lengths[-1], int(lengths[-1]) + 2)
    line = np.column_stack([np.interp(even, lengths, along) for along in line.T])
    around = ((margin, margin), (0, 0))
    padded = np.pad(line[:-1], around, "wrap") if closed else np.pad(line, around, "reflect", reflect_type="odd")
    once = gaussian_filter1d(padded, _SMOOTHING, axis=0)
    # Smoothing shrinks a bend. Adding back the smoothed difference undoes that.
    shift = (2 * once - gaussian_filter1d(once, _SMOOTHING, axis=0) - padded)[margin:-margin]
    shift *= _MOST_SHIFT / np.maximum(np.linalg.norm(shift, axis=1, keepdims=True), _MOST_SHIFT)
    smooth = padded[margin:-margin] + shift
    return np.vstack([smooth, smooth[:1]]) if closed else smooth
