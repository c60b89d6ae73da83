"""The parameters in the networks' units, each held at a given value or learnt."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from ...core.arrays import Array
from ...fields.scales import Scales
from ...model.archive import nest
from ...physics.parameters import Number
from ...physics.problem import Problem
from ..optimisers.soap import Pace, Soap
from ..runtime.device import Device
from ..tuning import networks as tuning


class Setting(NamedTuple):
    value: Any  # in the user's units; for one that is learnt, where to start, or None
    learnt: bool
    doubted: bool = False  # it may be off by decades, so it starts no further out than a usual value


class Parameters:
    def __init__(self, problem: Problem, settings: Mapping[str, Setting], scales: Scales, device: Device) -> None:
        known = problem.scaled({name: own.value for name, own in settings.items() if own.value is not None}, scales)
        # Those that could be learnt come first, and all take a step, so that every stage has the same state.
        self.learnable = {name: cast(Number, own) for name, own in problem.parameters.items() if own.inferable}
        usual = {name: own.usual(known) for name, own in self.learnable.items() if own.usual}
        starts = {name: known.get(name, [0.0 if own.signed else usual[name]]) for name, own in self.learnable.items()}
        for name in (name for name in starts if settings[name].doubted):
            starts[name] = [min(max(starts[name][0], tuning.DOUBTED_STARTS[0]), tuning.DOUBTED_STARTS[1])]
        values = starts | {name: known[name] for name in sorted(known) if name not in starts and known[name]}
        self.components = {name: len(own) for name, own in values.items()}
        self.values = torch.tensor([number for own in values.values() for number in own], device=device.place)
        self.by_name = dict(zip(values, self.values[:, None].split(list(self.components.values()))))

        self.learnt = {name for name, own in settings.items() if own.learnt}
        self._scales, self._group, self.pace = scales, device.group, Pace(device.place)
        self._own = self.values[: len(starts)]
        self._learnt = torch.tensor([settings[name].learnt for name in starts], device=device.place)
        self._released = torch.ones_like(self._own)  # 0 holds one where it is
        self._signed = torch.tensor([own.signed for own in self.learnable.values()], device=device.place)
        self._usual = self._own.new_tensor(list(usual.values()))
        # A step changes each by a factor, and a signed one by a share of its usual size until it has outgrown that.
        logarithms = (self._own / self._usual).asinh().where(self._signed, self._own.clamp(*tuning.LIMITS).log())
        self._soap = Soap(logarithms.view(-1, 1, 1) / tuning.HASTE)

    def state(self) -> dict[str, Tensor]:
        return {"values": self.values, **nest("soap", self._soap.state())}

    def found(self) -> dict[str, float]:
        """Those that can be learnt, in the user's units."""
        pairs = zip(self.learnable.items(), self._own.tolist())
        return {name: value * own.units.of(self._scales) for (name, own), value in pairs}

    def hold(self, held: list[bool]) -> None:
        self._released.copy_(~torch.tensor(held))

    def learn(self, cotangent: Array) -> None:
        soap, slopes = self._soap, self._own.hypot(self._usual * self._signed)
        torch.mul(torch.as_tensor(cotangent), slopes * self._released, out=soap.gradient.view(-1))
        self._group.average([soap.gradient])
        soap.step(self.pace)
        logarithms = (
            soap.weights.clamp_(*(math.log(own) / tuning.HASTE for own in tuning.LIMITS)).view(-1) * tuning.HASTE
        )
        learnt = (logarithms.sinh() * self._usual).where(self._signed, logarithms.exp())
        self._own.copy_(learnt.where(self._learnt, self._own))
