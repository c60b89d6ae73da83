"""What the user knows of the velocity: walls and measurements."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class KnownVelocity(NamedTuple):
    points: np.ndarray  # (n, 3)
    times: np.ndarray | None  # (n,), or None for always
    velocity: np.ndarray  # (n, 3), with NaN where a component is not measured
    normals: np.ndarray | None = None  # (n, 3), if only the component along these is known, as on a wall with slip

    def take(self, rows: np.ndarray) -> KnownVelocity:
        return KnownVelocity._make(None if own is None else own[rows] for own in self)

    def directions(self) -> np.ndarray:
        """(n, 3, 3): rows of unit length or none, along which the velocity is known."""
        if self.normals is None:
            return np.isfinite(self.velocity)[:, :, None] * np.eye(3)
        return np.pad(self.normals[:, None], ((0, 0), (0, 2), (0, 0)))

    def between(self, first: float, last: float) -> KnownVelocity:
        return self if self.times is None else self.take((first <= self.times) & (self.times <= last))

    def retimed(self, old: np.ndarray, new: np.ndarray) -> KnownVelocity:
        """On the clock of snapshots whose times have gone from `old` to `new`."""
        order = np.argsort(old)
        return self if self.times is None else self._replace(times=np.interp(self.times, old[order], new[order]))
