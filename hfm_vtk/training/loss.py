"""How hard each misfit and residual pulls on the networks' outputs in one step.

Everything here is in the networks' units and in the arrays of the device's backend. docs/method.md gives the reasons.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from ..core.equations import Jet, Terms, evenly_lit, residual, terms
from ..core.network import Array
from ..core.scales import Scales
from .adjoints import pull_on_carried, pull_through_lighting
from .backend import Device
from .balance import WEIGHTS, Balance

EVENING = 0.7  # residuals are divided by the local squared gradient to this power
_FLATTEST_DYE, _FLATTEST_FLOW = 0.03, 0.1  # added to it, against its mean


class Fields(NamedTuple):
    """What the networks give at the residual points."""

    dye: Jet  # evenly lit
    velocity: Jet
    terms: Terms
    residuals: Array  # (d + 2, n)


class Pulls(NamedTuple):
    """The gradient of the equations' part of the loss."""

    jets: list[Array]
    fluid: Array


class Loss:
    def __init__(self, balance: Balance, fluid: Tensor, scales: Scales, device: Device) -> None:
        """It follows the balance and the fluid, whose memory it shares."""
        array, self._xp, self._black = device.backend.array, device.backend.xp, scales.black
        self._gains, self._fluid = array(balance.gains), array(fluid)
        self._weights = dict(zip(WEIGHTS, array(balance.weights)[:, None]))
        self._axes = array(torch.tensor(scales.axes, dtype=torch.float32, device=device.place))
        self._diagonal = array(torch.eye(scales.dimension, device=device.place)[..., None])

    def fields(self, jets: list[Array]) -> Fields:
        """From the blocks of the dye's network, the flow's and any lighting's."""
        dye, flow, *light = jets
        flow = flow * self._gains
        c, u = Jet.of(dye), Jet.of(flow[:, :-1])
        # Lighting belongs here and not in the misfit, where it and the dye could only move in step, and slowly.
        c = evenly_lit(c, Jet.of(light[0]), self._black) if light else c
        equations = terms(c, u, flow[2:-1, -1], *self._fluid)
        return Fields(c, u, equations, self._xp.concatenate([residual(equation) for equation in equations]))

    def weighed(self, rows: Array) -> Array:
        """(..., d + 2, n) rows, each times the weight of its equation."""
        weights = [self._weights[name] for name in ("transport", *["momentum"] * len(self._axes), "continuity")]
        return rows * self._xp.stack(weights)

    def pull_to_samples(self, misfit: Array) -> Array:
        return misfit * (self._weights["misfit"] / misfit.shape[1])

    def pull_to_known(self, outputs: Array, known: Array) -> Array:
        if not known.shape[1]:
            return outputs
        pull, axes = 0 * outputs, self._axes * self._gains[0]
        slip = (axes.T @ outputs[:-1] - known[:3]) * known[3:]
        pull[:-1] = axes @ slip * (self._weights["known"] / known.shape[1])
        return pull

    def pull_to_equations(self, jets: list[Array], fields: Fields, multipliers: Array) -> Pulls:
        c, u, pull = fields.dye, fields.velocity, 1 * fields.residuals
        pull[:1] *= _evening(c, _FLATTEST_DYE)
        pull[1:] *= _evening(u, _FLATTEST_FLOW)
        return self.pull_through_residuals(jets, fields, self.weighed(pull + multipliers))

    def pull_through_residuals(self, jets: list[Array], fields: Fields, pull: Array) -> Pulls:
        xp, c, u, (viscosity, diffusivity) = self._xp, fields.dye, fields.velocity, self._fluid
        on_c, by_transport, on_diffusivity = pull_on_carried(c, u.value, diffusivity, pull[:1])
        on_u, by_momentum, on_viscosity = pull_on_carried(u, u.value, viscosity, pull[1:-1])
        on_flow = xp.zeros_like(jets[1])
        on_flow[:, :-1] = self._blocks(on_u._replace(value=by_transport + by_momentum))
        on_flow[2:-1, :-1] += self._diagonal * pull[-1]
        on_flow[2:-1, -1] = pull[1:-1]
        lit = pull_through_lighting(Jet.of(jets[0]), Jet.of(jets[2]), self._black, on_c) if jets[2:] else (on_c,)
        on_dye, *on_light = map(self._blocks, lit)
        return Pulls([on_dye, on_flow * self._gains, *on_light], xp.stack([on_viscosity, on_diffusivity]))

    def _blocks(self, jet: Jet) -> Array:
        return self._xp.concatenate([jet.value[None], jet.dt[None], jet.grad, jet.lap[None]])


def _evening(field: Jet, flattest: float) -> Array:
    """Each point's share of an equation. A network errs most where its field is steep, so those count less."""
    steepness = (field.grad * field.grad).sum((0, 1))
    shares = (steepness * (len(steepness) / (steepness.sum() + 1e-20)) + flattest) ** -EVENING
    return shares / shares.sum()
