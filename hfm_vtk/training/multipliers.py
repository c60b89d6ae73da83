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
_FIRST_MEMORY, _LATE_MEMORY = 6, 3000
_ALL_NOISE = 2 / 3  # a residual of this share of its terms, or more, does not move the multipliers
_WHOLE = 2.0**16


class Multipliers:
    def __init__(self, box: np.ndarray, points: int, device: torch.device) -> None:
        inputs = box.shape[1]
        self._across = round((CELLS_A_POINT * points) ** (1 / inputs))
        self._box = torch.as_tensor(box, device=device)
        self._strides = self._across ** torch.arange(inputs, device=device)
        self.values = torch.zeros(inputs + 1, self._across**inputs, device=device)
        self._rate = torch.zeros(inputs + 1, 1, device=device)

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

    def begin_round(self, share: float, taken: int, steps: int, residuals: dict[str, float]) -> None:
        """At this share of the networks' rate, and with these residuals against their terms."""
        # Momentum in a uniform flow has no terms but the optimiser's jitter, which they would only feed.
        for rate, equation in ((self._rate[:1], "transport"), (self._rate[1:], "momentum")):
            # They slow down with the networks, or they would set the speed swinging as the fit ends.
            rate.fill_(RATE * share**0.5 * max(1 - residuals[equation] / _ALL_NOISE, 0))
        # Early residuals are large and soon out of date. Remembered for long, they make the speed overshoot.
        early = _FIRST_MEMORY * (1 + taken / 100) ** 2
        self.values.mul_(math.exp(-steps / min(early, max(_LATE_MEMORY, taken / 8))))
