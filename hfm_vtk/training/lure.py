"""A weak pull toward a random flow. Where the data fixes the velocity it does nothing; elsewhere the fit gives way."""

from __future__ import annotations

import math

import torch
from torch import Tensor

_MOST_FLOOR = 0.003  # a stronger lure would carry off any flow


class Lure:
    def __init__(self, dimension: int, start: torch.Generator, device: torch.device) -> None:
        self._waves = (0.7 * torch.randn(dimension, dimension + 1, generator=start)).to(device)
        self._phases = (2 * math.pi * torch.rand(dimension, 1, generator=start)).to(device)

    def pull(self, inputs: Tensor, velocity: Tensor, floor: Tensor) -> Tensor:
        """On the flow network's velocity outputs, whose size is about 1. It is as strong as the loss's floor."""
        target = torch.addmm(self._phases, self._waves, inputs.T).sin_().mul_(math.sqrt(2))
        return (velocity - target) * (floor.clamp(max=_MOST_FLOOR) / (2 * len(inputs)))
