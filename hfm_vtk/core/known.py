"""What the user knows of the velocity: walls and measurements."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class KnownVelocity(NamedTuple):
    points: np.ndarray  # (n, 3)
    times: np.ndarray | None  # (n,), or None for always
    velocity: np.ndarray  # (n, 3), with NaN where a component is not measured
