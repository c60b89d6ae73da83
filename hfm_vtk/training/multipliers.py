"""Lagrange multipliers that make each equation hold on average over coarse cells of space and time.

A network's own errors are fine-grained, and squaring them pulls the speed toward zero. Over a cell they cancel, while
the error of a speed that is too low adds up. So the cells' means may be pressed much harder than single points.
"""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

CELLS_A_POINT = 3  # more, and too few residuals fall into a cell for their mean to be known
RATE = 0.01  # faster, and the multipliers ring against the optimiser's momentum
# In steps. Times the rate, it is how much harder a cell's mean is pressed. More would enforce the data's own errors.
_FIRST_MEMORY, _LATE_MEMORY = 20, 3000
_WHOLE = 2.0**16


class Multipliers:
    def __init__(self, box: np.ndarray, points: int, device: torch.device) -> None:
        inputs = box.shape[1]
        self._across = round((CELLS_A_POINT * points) ** (1 / inputs))
        self._box = torch.as_tensor(box, device=device)
        self._strides = self._across ** torch.arange(inputs, device=device)
        self.values = torch.zeros(inputs + 1, self._across**inputs, device=device)
        self._rate = torch.zeros((), device=device)

    def pulls(self, inputs: Tensor, volumes: Tensor) -> Tensor:
        """The pull on each residual of a round, (steps, equations, n)."""
        low, high = self._box
        places = ((inputs - low) * (self._across / (high - low + 1e-9))).long().clamp_(0, self._across - 1)
        self._cells, self._volumes = (places * self._strides).sum(-1), volumes
        return (self.values[:, self._cells] * (volumes / volumes.shape[1])).swapaxes(0, 1)

    def update(self, residuals: Tensor) -> None:
        """Take in the residuals at the points last pulled on."""
        points, cells = self._cells.shape[1], self._cells.flatten()
        occupied = torch.zeros_like(self.values[0]).index_fill_(0, cells, 1).sum()
        # In whole numbers, since a GPU adds floats up in no fixed order.
        parts = (residuals.swapaxes(0, 1) * (self._volumes * (occupied * _WHOLE))).long().flatten(1)
        sums = parts.new_zeros(self.values.shape).index_add_(1, cells, parts)
        self.values.add_(sums * self._rate, alpha=1 / (points * _WHOLE))

    def begin_round(self, pace: float, taken: int, steps: int) -> None:
        """They slow down with the networks, or they would set the speed swinging as the fit ends."""
        self._rate.fill_(pace * RATE)
        # Early residuals are large and soon out of date. Remembered for long, they make the speed overshoot.
        early = _FIRST_MEMORY * (1 + taken / 100) ** 1.25
        self.values.mul_(math.exp(-steps / min(early, max(_LATE_MEMORY, taken / 8))))
