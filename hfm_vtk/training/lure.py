"""A weak pull toward a random flow. Where the data fixes the velocity it does nothing; elsewhere the fit gives way."""

from __future__ import annotations

import math

import torch
from torch import Tensor

STRENGTH = 1.0  # against the residuals, so that a better fit is pulled more gently
_MOST_RESIDUAL = 0.003  # until the residuals are this small, they say nothing of how well the flow can be fitted


class Lure:
    def __init__(self, dimension: int, start: torch.Generator, device: torch.device) -> None:
        self._waves = (0.7 * torch.randn(dimension, dimension + 1, generator=start)).to(device)
        self._phases = (2 * math.pi * torch.rand(dimension, 1, generator=start)).to(device)

    def pull(self, inputs: Tensor, velocity: Tensor, squares: Tensor) -> Tensor:
        """On the flow network's velocity outputs, whose size is about 1."""
        target = torch.addmm(self._phases, self._waves, inputs.T).sin_().mul_(math.sqrt(2))
        return (velocity - target) * (squares.mean().clamp(max=_MOST_RESIDUAL) * (STRENGTH / 2 / len(inputs)))
