"""A weak pull toward a random flow. Where the data fixes the velocity it does nothing; elsewhere the fit gives way."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ..tuning import checks


class Perturbation:
    def __init__(self, dimension: int, start: torch.Generator, device: torch.device) -> None:
        self._waves = (checks.PERTURBATION_WAVE * torch.randn(dimension, dimension + 1, generator=start)).to(device)
        self._phases = (2 * math.pi * torch.rand(dimension, 1, generator=start)).to(device)

    def draw(self, inputs: Tensor, floor: Tensor) -> tuple[Tensor, Tensor]:
        """Its flow at a round's points, of a size of about 1, and its strength, which is that of the loss's floor."""
        target = (self._waves @ inputs.mT + self._phases).sin_().mul_(math.sqrt(2))
        return target, floor.clamp(max=checks.MOST_PERTURBATION).expand(len(inputs)) / (2 * inputs.shape[1])
