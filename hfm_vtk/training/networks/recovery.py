"""Going back to the last sound state when a fit diverges."""

from __future__ import annotations

import torch

from ...core.errors import FitError
from ..tuning import networks as tuning
from .trainer import Trainer


class Recovery:
    def __init__(self, trainer: Trainer, setbacks: int) -> None:
        self._trainer = trainer
        self._sound = [tensor.clone() for tensor in trainer.state().values()]
        self._rounds, self.setbacks = 0, setbacks

    @property
    def caution(self) -> float:
        """The share of the rate to go on with."""
        return 0.5**self.setbacks

    def check(self, thoroughly: bool) -> None:
        """Call after each round. The measures are finite when this returns, and after a thorough check all is."""
        trainer, group = self._trainer, self._trainer.device.group
        self._rounds += 1
        copying = self._rounds % tuning.ROUNDS_BETWEEN_COPIES == 0
        watched = [*trainer.state().values()] if thoroughly or copying else [trainer.balance.averages]
        if group.greatest(not torch.stack([tensor.sum() for tensor in watched]).isfinite().all())[0]:
            self.setbacks += 1
            if self.setbacks > tuning.MOST_SETBACKS:
                raise FitError("The fit diverged. Check that --viscosity and --diffusivity are in the file's units.")
            torch._foreach_copy_([*trainer.state().values()], self._sound)
        elif copying:
            # Ranks take the same steps, but their rounding may differ.
            group.follow_leader(watched)
            torch._foreach_copy_(self._sound, watched)
