"""Lagrange multipliers that make each equation hold on average over coarse cells of space and time.

A network's own errors are fine-grained, and squaring them pulls the speed toward zero. Over a cell they cancel, while
the error of a speed that is too low adds up. So the cells' means may be pressed much harder than single points.
"""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from ...physics.crossing import CROSSING
from ...physics.problem import Problem
from ..tuning import networks as tuning

_WHOLE = 2.0**16


class Multipliers:
    def __init__(self, box: np.ndarray, points: int, problem: Problem, rows: list[str], device: torch.device) -> None:
        """`rows` names the equation of each residual."""
        # Momentum in a uniform flow has no terms but the optimiser's jitter, which they would only feed.
        self._paced_by = ["momentum" if problem.equations[name].exact else name for name in rows]
        # In a slice the cells' means are not 0, and to press them would bend the flow.
        self._full_rate = 0 if CROSSING in problem.effects else tuning.MULTIPLIER_RATE
        inputs = box.shape[1]
        self._across = round((tuning.CELLS_A_POINT * points) ** (1 / inputs))
        self._box = torch.as_tensor(box, device=device)
        self._strides = self._across ** torch.arange(inputs, device=device)
        self.values = torch.zeros(len(rows), self._across**inputs, device=device)
        self._rate = torch.zeros(len(rows), 1, device=device)

    def at(self, inputs: Tensor, volumes: Tensor) -> Tensor:
        """Their cotangent for each residual of a round, (steps, equations, n)."""
        low, high = self._box
        places = ((inputs - low) * (self._across / (high - low + 1e-9))).long().clamp_(0, self._across - 1)
        self._cells, self._volumes = (places * self._strides).sum(-1), volumes
        return (self.values[:, self._cells] * (volumes / volumes.shape[1])).swapaxes(0, 1)

    def update(self, residuals: Tensor) -> None:
        """Take in the residuals at the points last asked for."""
        points, cells = self._cells.shape[1], self._cells.flatten()
        occupied = torch.zeros_like(self.values[0]).index_fill_(0, cells, 1).sum()
        # In whole numbers, since a GPU adds floats up in no fixed order.
        parts = (residuals.swapaxes(0, 1) * (self._volumes * (occupied * _WHOLE))).long().flatten(1)
        sums = parts.new_zeros(self.values.shape).index_add_(1, cells, parts)
        self.values.add_(sums * self._rate, alpha=1 / (points * _WHOLE))

    def begin_round(self, share: float, taken: int, steps: int, residuals: dict[str, float]) -> None:
        """At this share of the networks' rate, and with these residuals against their terms."""
        shares = torch.tensor([[max(1 - residuals[name] / tuning.ALL_NOISE, 0)] for name in self._paced_by])
        # They slow down with the networks, or they would set the speed swinging as the fit ends.
        self._rate.copy_(shares * (self._full_rate * share**0.5))
        # Early residuals are large and soon out of date. Remembered for long, they make the speed overshoot.
        early = tuning.FIRST_MEMORY * (1 + taken / tuning.MEMORY_GROWTH_STEPS) ** 2
        self.values.mul_(math.exp(-steps / min(early, max(tuning.LATE_MEMORY, taken * tuning.REMEMBERED_SHARE))))
