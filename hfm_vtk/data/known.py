"""What the user knows of the velocity: walls and measurements."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class KnownVelocity(NamedTuple):
    points: np.ndarray  # (n, 3)
    times: np.ndarray | None  # (n,), or None for always
    velocity: np.ndarray  # (n, 3), with NaN where a component is not measured

    def take(self, rows: np.ndarray) -> KnownVelocity:
        return KnownVelocity(self.points[rows], None if self.times is None else self.times[rows], self.velocity[rows])

    def between(self, first: float, last: float) -> KnownVelocity:
        return self if self.times is None else self.take((first <= self.times) & (self.times <= last))

    def retimed(self, old: np.ndarray, new: np.ndarray) -> KnownVelocity:
        """On the clock of snapshots whose times have gone from `old` to `new`."""
        order = np.argsort(old)
        return self if self.times is None else self._replace(times=np.interp(self.times, old[order], new[order]))
