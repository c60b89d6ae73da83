"""The viscosity and the diffusivity in the networks' units, each held at a given value or learnt."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.network import Array
from .backend import Device
from .soap import Pace, Soap

# Diffusion that crosses a tenth of the region during the record: it comes from the data's own size and length.
_START = 0.03
_HASTE = 3  # against the weights' rate: these two may have decades to go
# For so many steps or this share of the fit, whichever ends first. A wrong diffusivity soon spoils the flow.
_HELD = (1500, 0.3), (400, 0.1)
_STARTS, _LIMITS = (1e-3, 0.15), (1e-6, 1e3)


class Coefficient(NamedTuple):
    value: float | None  # in the user's units; for one that is learnt, where to start
    learnt: bool
    doubted: bool = False  # it may be off by decades, so it starts no further out than a usual value


class Fluid:
    def __init__(self, coefficients: tuple[Coefficient, Coefficient], unit: float, device: Device) -> None:
        self.learns = any(coefficient.learnt for coefficient in coefficients)
        self._team, self.pace = device.team, Pace(device.place)
        starts = [_start(coefficient, unit) for coefficient in coefficients]
        self.values = torch.tensor(starts, device=device.place)
        self._released = torch.ones(2, device=device.place)  # 0 holds one where it is
        self._learnt = torch.tensor([coefficient.learnt for coefficient in coefficients], device=device.place)
        self._logarithms = Soap(self.values.clamp(*_LIMITS).log().view(2, 1, 1) / _HASTE)

    def state(self) -> list[Tensor]:
        return [self.values, *self._logarithms.state()]

    def hold_while_forming(self, taken: int, done: float) -> None:
        """Until the flow has formed, a slower flow of a thinner fluid fits as well, and both would slide to zero."""
        self._released.copy_(torch.tensor([taken > steps or done > share for steps, share in _HELD]))

    def learn(self, pull: Array) -> None:
        soap = self._logarithms
        torch.mul(torch.as_tensor(pull), self.values * self._released, out=soap.gradient.view(2))
        self._team.average([soap.gradient])
        soap.step(self.pace)
        learnt = (soap.weights.clamp_(*(math.log(limit) / _HASTE for limit in _LIMITS)).view(2) * _HASTE).exp()
        self.values.copy_(learnt.where(self._learnt, self.values))


def _start(coefficient: Coefficient, unit: float) -> float:
    if coefficient.value is None:
        return _START
    value = coefficient.value / unit
    return min(max(value, _STARTS[0]), _STARTS[1]) if coefficient.doubted else value
