"""Going back to the last sound state when a fit diverges."""

from __future__ import annotations

import torch

from ..core.errors import FitError
from .trainer import Trainer

_ROUNDS_BETWEEN_COPIES = 20
_MOST_SETBACKS = 5


class Recovery:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._sound = [tensor.clone() for tensor in trainer.state()]
        self._rounds = self._setbacks = 0

    @property
    def caution(self) -> float:
        """The share of the rate to go on with."""
        return 0.5**self._setbacks

    def check(self) -> None:
        """Call after each round. The trainer's state is finite when this returns."""
        state = self._trainer.state()
        self._rounds += 1
        broken = not torch.stack([tensor.sum() for tensor in state]).isfinite().all()
        if self._trainer.device.team.greatest(broken)[0]:
            self._setbacks += 1
            if self._setbacks > _MOST_SETBACKS:
                raise FitError("The fit diverged. Check that --viscosity and --diffusivity are in the file's units.")
            torch._foreach_copy_(state, self._sound)
        elif self._rounds % _ROUNDS_BETWEEN_COPIES == 0:
            # Ranks take the same steps, but their rounding may differ.
            self._trainer.device.team.follow_leader(state)
            torch._foreach_copy_(self._sound, state)
