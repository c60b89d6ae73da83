"""Residual points, drawn more often where the residuals have been large.

Thin layers, such as the dye's on the front of a body, can hold most of what there is to know, and even draws miss them.
"""

from __future__ import annotations

import torch
from torch import Tensor

from ..setup.pools import Pool
from ..tuning import networks as tuning


class AdaptiveSampling:
    def __init__(self, places: Pool) -> None:
        self._places = places
        self.scores = torch.ones(len(places), device=places.device)

    def draw(self, shape: tuple[int, int], generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Points at fresh times, and the share of the region that each stands for, against an even draw."""
        chances = self.scores**tuning.ADAPTIVITY
        chances = (chances / chances.mean()).add_(tuning.EVEN_CHANCE).div_(1 + tuning.EVEN_CHANCE)
        # In whole numbers, since a GPU adds floats up in no fixed order.
        edges = (chances * 1024).long().cumsum(0)
        picks = (torch.rand(shape, generator=generator, device=chances.device) * edges[-1]).long()
        self._rows = torch.searchsorted(edges, picks).clamp_(max=len(chances) - 1)
        self._volumes = 1 / chances[self._rows]
        return self._places.at(self._rows, generator).inputs, self._volumes

    def update(self, squares: Tensor) -> None:
        """Take in the squared residuals at the points last drawn."""
        rows = self._rows.flatten()
        scores = (squares / ((squares * self._volumes).mean() + 1e-30)).flatten()
        # A place may have been drawn twice, and plain assignment would not say which score wins.
        self.scores.scatter_reduce_(
            0, rows, self.scores[rows].lerp(scores, tuning.FORGETTING), "amax", include_self=False
        )
