"""Recognising a 2D flow that is stored as one layer of 3D cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from ..geometry.frame import principal_axes
from .cells import corners_of
from .parts import Part

_FLATNESS = 0.02  # As a share of the thickness.


class Slab(NamedTuple):
    normal: np.ndarray
    middle: float  # The mid-plane's distance from the origin, along the normal.
    half_thickness: float

    def flatten(self, points: np.ndarray) -> np.ndarray:
        """The points moved onto the mid-plane."""
        return points - np.outer(points @ self.normal, self.normal) + self.middle * self.normal


def find_slab(parts: Sequence[Part], nodes: np.ndarray, probed: Sequence[np.ndarray], label: str) -> Slab | None:
    """The slab that the 3D cells of `parts` form, if they do. `probed` holds the corners of some of the cells."""
    linear = parts[0].dataset.GetCell(int(parts[0].cells.argmax())).IsLinear()
    centres = np.array([corners.mean(axis=0) for corners in probed])
    for normal in _likely_normals(parts[0], centres):
        spans = np.array([np.ptp(corners @ normal) for corners in probed[:4]])
        if spans.min() < (1 - 2 * _FLATNESS) * np.ptp(centres @ normal):
            continue
        heights = nodes @ normal
        low, high = heights.min(), heights.max()
        if all(np.ptp(corners @ normal) > (1 - 2 * _FLATNESS) * (high - low) for corners in probed):
            # Quadratic cells have nodes halfway up too.
            levels = 2 * (heights - low) / (high - low)
            on_faces = np.abs(np.abs(levels - 1) - 1) < 2 * _FLATNESS
            if (on_faces | (not linear and np.abs(levels - 1) < 2 * _FLATNESS)).all():
                return Slab(normal, float(low + high) / 2, float(high - low) / 2)
    _refuse_wedge(centres, probed, label)
    return None


def _likely_normals(part: Part, centres: np.ndarray) -> Iterator[np.ndarray]:
    """The centres of prisms give the normal best. Faces have to do for tetrahedra, of which six fill a box."""
    normal = _normal(centres)
    yield np.abs(normal.round()) if np.sort(np.abs(normal))[1] < 1e-9 else normal
    yield from np.eye(3)
    for index in np.flatnonzero(part.cells)[:6]:
        cell = part.dataset.GetCell(index)
        if cell.GetNumberOfFaces() == 4:
            yield from [_normal(corners_of(cell.GetFace(face))) for face in range(4)]


def _refuse_wedge(centres: np.ndarray, probed: Sequence[np.ndarray], label: str) -> None:
    normal = _normal(centres)
    thickness = np.median([np.ptp(corners @ normal) for corners in probed])
    if len(centres) > 8 and np.ptp(centres @ normal) < 1e-3 * thickness:
        raise InputError(
            f"{label} is one cell thick but not evenly so, like an axisymmetric wedge, whose flow is neither plane "
            "nor 3D. Rotate it into a full volume first."
        )


def _normal(points: np.ndarray) -> np.ndarray:
    """The normal of the plane nearest to the points."""
    return principal_axes(points - points.mean(axis=0))[2]
