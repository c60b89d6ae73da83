"""The axis of a round vessel or jet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Axis(NamedTuple):
    point: np.ndarray  # (3,)
    direction: np.ndarray  # (3,), of unit length

    def split(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far along it points (..., 3) are, and the vectors from it to them."""
        along = (points - self.point) @ self.direction
        return along, points - self.point - along[..., None] * self.direction

    def turned(self, vectors: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Vectors (..., 3), each by its angle."""
        along, angles = (vectors @ self.direction)[..., None] * self.direction, angles[..., None]
        return along + np.cos(angles) * (vectors - along) + np.sin(angles) * np.cross(self.direction, vectors)

    def revolved(self, points: np.ndarray, angles: np.ndarray) -> np.ndarray:
        return self.point + self.turned(points - self.point, angles)
