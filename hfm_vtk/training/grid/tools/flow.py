"""The flow in a box as the fit holds it, and the waves in time on which it is optimised."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ....fields.modes import Modes, Series, velocity_series
from ...tuning.grid import TIME_NODES
from .products import Nodes, along, tensor


class Flow(NamedTuple):
    modes: Modes
    stream: Tensor  # (planes, *modes.shape)
    mean: Tensor  # (splines, d)

    def waves(self) -> list[Tensor]:
        return [tensor(k, self.mean.device) for k in self.modes.wave_vector()]

    def velocity(self, times: np.ndarray, rate: bool = False) -> list[Series]:
        splines = tensor(self.modes.in_time(times, rate), self.mean.device)
        return velocity_series(along(self.stream, splines, 1), splines @ self.mean, self.waves())

    def on_grid(self, times: np.ndarray, places: Sequence[np.ndarray]) -> Tensor:
        """The velocity, (d, times, *places)."""
        nodes = Nodes(self.modes, places, self.mean.device)
        return torch.stack([nodes(series) for series in self.velocity(times)])

    def on(self, modes: Modes) -> Flow:
        """The same flow, as nearly as other modes of its box hold it."""
        if modes == self.modes:
            return self
        times = np.linspace(0, modes.duration, 3 * max(modes.intervals, self.modes.intervals) + 3)
        change = tensor(np.linalg.pinv(modes.in_time(times)) @ self.modes.in_time(times), self.mean.device)
        growth = np.subtract(modes.shape, self.modes.shape)[:0:-1]
        padding = [int(side) for more in growth for side in (0, more)]
        return Flow(modes, torch.nn.functional.pad(along(self.stream, change, 1), padding), change @ self.mean)


def collocation_times(modes: Modes) -> np.ndarray:
    """Even steps, with one more near each end, without which the outer splines could swing freely."""
    count = math.ceil(TIME_NODES * modes.intervals)
    return np.sort(np.r_[np.arange(count + 1), 0.4, count - 0.4]) * modes.duration / count


def standing_waves(values: np.ndarray, slopes: np.ndarray, ridge: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Mixtures of functions (places, functions) that are orthonormal and have orthogonal slopes.

    Gives the mixtures as columns, and their squared frequencies.
    """
    mass, stiffness = (np.asarray(a.T, float) @ a / len(a) for a in (values, slopes))
    root = np.linalg.inv(np.linalg.cholesky(mass + ridge * np.eye(len(mass))))
    squares, vectors = np.linalg.eigh(root @ stiffness @ root.T)
    return root.T @ vectors, np.maximum(squares, 0)
