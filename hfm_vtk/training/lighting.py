"""A camera's fixed pattern of uneven lighting, learnt beside the dye so that it does not turn into velocity."""

from __future__ import annotations

import torch
from torch import Tensor

from .backend import Device
from .network import Network, Outputs, random_layers
from .soap import Pace

_HIDDEN = (24, 24)
_FREQUENCY = 1.5


class Lighting:
    """What is recorded is the black level plus a gain times the dye. The gain depends on the place alone."""

    def __init__(self, black: float, dimension: int, start: torch.Generator, device: Device) -> None:
        self._black = black
        self.network = Network(random_layers([dimension, *_HIDDEN, 1], _FREQUENCY, start), None, device)

    def record(self, dye: Tensor, inputs: Tensor) -> Tensor:
        logarithm = self.network.forward(inputs[:, 1:]).plain
        # A gain that is the same everywhere would only dim the dye, and with it the transport's residual.
        self._gain = (logarithm - logarithm.mean()).exp()
        self._light = self._gain * (dye - self._black)
        return self._light + self._black

    def learn(self, pull: Tensor, pace: Pace) -> Tensor:
        """Takes the pull on what was last recorded, and gives that on the dye."""
        on_logarithm = pull * self._light
        self.network.learn(Outputs(on_logarithm - on_logarithm.mean(), pull[:0]), pace)
        return pull * self._gain
