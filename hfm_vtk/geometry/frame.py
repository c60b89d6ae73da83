"""The plane or the space that a recording lies in, and coordinates within it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.errors import InputError

SPARE = 0.1  # how far beyond a cell still counts as in it, in cells
FLOAT32_STEP = float(np.finfo(np.float32).eps)
_FLAT = 1e-4  # a thickness below this share of the width is no dimension
_FLAT_IF_ROUNDED = 0.02  # the same, where the rounding of the coordinates explains the thickness


@dataclass(frozen=True, eq=False)
class Frame:
    """An origin and two or three orthonormal axes (rows). Points within `half_thickness` of a plane are in it."""

    origin: np.ndarray
    axes: np.ndarray
    half_thickness: float = 0.0

    @property
    def dimension(self) -> int:
        return len(self.axes)

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T

    def world(self, local: np.ndarray) -> np.ndarray:
        return local @ self.axes + self.origin

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which points are in the plane; in 3D, all."""
        if self.dimension == 3:
            return np.ones(len(points), bool)
        return np.abs((points - self.origin) @ np.cross(self.axes[0], self.axes[1])) <= self.half_thickness

    @classmethod
    def of(cls, points: np.ndarray, half_thickness: float = 0.0) -> Frame:
        """The frame of (n, 3) points. For a slab, give points of its mid-plane and half its thickness."""
        points = np.asarray(points, np.float64)
        if not len(points) or not np.isfinite(points).all():
            raise InputError("The samples' coordinates are missing or not all finite. Check how they were exported.")
        origin = points[0] + (points - points[0]).mean(0)
        centred = points - origin
        axes = principal_axes(centred)
        length, width, thickness = np.ptp(axes @ centred.T, axis=1)
        rounding = np.abs(axes) @ _rounding_step(points)
        if _is_flat(width, length, rounding[1]):
            raise InputError("The samples all lie on a line. Give concentrations over a plane or a volume.")
        if not _is_flat(thickness, width, rounding[2]):
            return cls(origin, np.eye(3))
        normal = axes[2]
        nearest = int(np.abs(normal).argmax())
        if np.ptp(centred[:, nearest]) <= 2 * thickness + 1e-12 * width:
            normal = np.eye(3)[nearest]
        # Meshes that are asked about later may have been through float32 even if these points have not.
        noise = FLOAT32_STEP * np.abs(normal) @ np.abs(points).max(0) + _FLAT * width
        return cls(origin, _axes_across(normal), float((1 + 2 * SPARE) * half_thickness + 2 * thickness + noise))


SPACE = Frame(np.zeros(3), np.eye(3))


def principal_axes(centred: np.ndarray) -> np.ndarray:
    """Orthonormal rows, from the direction in which the points spread most to that in which they spread least."""
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def _is_flat(thickness: float, width: float, rounding: float) -> bool:
    return thickness <= max(_FLAT * width, min(1.5 * rounding, _FLAT_IF_ROUNDED * width))


def _rounding_step(points: np.ndarray) -> np.ndarray:
    """The step, for each coordinate, to which float32 or a short text format seems to have rounded the points."""
    largest = np.abs(points).max(0)
    values = points[:: len(points) // 1000 + 1].ravel()
    values = values[values != 0]
    mantissas = values / _decade(values)
    for decimals in range(3, 9):
        if np.allclose(mantissas, mantissas.round(decimals), rtol=2 * FLOAT32_STEP if decimals < 6 else 1e-14, atol=0):
            return np.where(largest > 0, _decade(largest) * 10.0**-decimals, 0) + FLOAT32_STEP * largest * (
                decimals < 6
            )
    return largest * (FLOAT32_STEP if (values.astype(np.float32) == values).all() else 1e-15)


def _decade(values: np.ndarray) -> np.ndarray:
    return 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))


def _axes_across(normal: np.ndarray) -> np.ndarray:
    """The two coordinate axes that lie nearest to a plane, tilted into it."""
    first, second = np.delete(np.eye(3), np.abs(normal).argmax(), axis=0)
    first = first - (first @ normal) * normal
    first /= np.linalg.norm(first)
    across = np.cross(normal, first)
    return np.array([first, across * np.sign(across @ second)]) + 0.0
