"""The loss: how hard each misfit and residual pulls on the networks' outputs.

Everything here is in the networks' units and stays on the device. docs/method.md gives the reasons.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from ..core.equations import Jet, Terms, residual, terms
from .multipliers import Multipliers
from .network import Outputs
from .pools import Pools

# Each mean square is taken against the size of its own terms, and then weighs this much.
WEIGHTS = {"misfit": 30.0, "transport": 1.0, "momentum": 0.1, "continuity": 1.0, "known": 3.0}
EVENING = 0.7  # residuals are divided by the local squared gradient to this power
SMOOTHING = 0.1  # of the running measures, a round


class Measures(NamedTuple):
    """Mean squares."""

    misfit: Tensor
    transport: Tensor
    momentum: Tensor
    continuity: Tensor
    transport_terms: Tensor
    momentum_terms: Tensor
    continuity_terms: Tensor  # the whole velocity gradient: in a plain shear the divergence's own terms vanish
    velocity: Tensor
    dye_change: Tensor  # what diffusion does not explain
    dye_gradient: Tensor


class Loss:
    def __init__(self, pools: Pools, viscosity: float, diffusivity: float, device: torch.device) -> None:
        self.viscosity, self.diffusivity = viscosity, diffusivity
        dimension = pools.scales.dimension
        self.axes = torch.tensor(pools.scales.axes, dtype=torch.float32, device=device)
        self.gains = torch.ones(dimension + 1, 1, device=device)  # of the flow network's outputs
        self.weights = torch.ones(len(WEIGHTS), device=device)
        self.multipliers = Multipliers(pools.box, device)
        self._running = torch.zeros(len(Measures._fields), device=device)
        self._weight_of_row = torch.tensor([1, *[2] * dimension, 3], device=device)
        self._field_of_row = torch.tensor([0, *[1] * (dimension + 1)], device=device)

    def state(self) -> list[Tensor]:
        return [self.gains, self.weights, self._running, self.multipliers.values]

    @property
    def running(self) -> Measures:
        return Measures(*self._running)

    def pulls(
        self, dye: Outputs, flow: Outputs, samples: Tensor, known: Tensor, cells: Tensor, measure: bool
    ) -> tuple[Outputs, Outputs]:
        """The gradient of the loss with respect to each network's outputs."""
        misfit = dye.plain - samples
        carried = dye.carried.detach().requires_grad_(), flow.carried.detach().requires_grad_()
        with torch.enable_grad():
            equations, c, u = self._equations(*carried)
            residuals = torch.cat([residual(equation) for equation in equations])
        if measure:
            self._running.lerp_(torch.stack(_measure(misfit, equations, c, u)), SMOOTHING)
        pull = self.multipliers.pull(cells, residuals).addcmul_(residuals, self._evening(c, u))
        on_dye, on_flow = torch.autograd.grad(residuals, carried, pull.mul_(self.weights[self._weight_of_row, None]))
        return (
            Outputs(misfit * (self.weights[0] / misfit.shape[1]), on_dye),
            Outputs(self._pull_to_known(flow.plain, known), on_flow),
        )

    def measure(self, dye: Outputs, flow: Outputs, samples: Tensor) -> Measures:
        return _measure(dye.plain - samples, *self._equations(dye.carried, flow.carried))

    def _equations(self, dye: Tensor, flow: Tensor) -> tuple[Terms, Jet, Jet]:
        velocity, pressure = (flow * self.gains).split([len(self.axes), 1], 1)
        c, u = _jet(dye), _jet(velocity)
        return terms(c, u, pressure[2:-1, 0], self.viscosity, self.diffusivity), c, u

    def _evening(self, c: Jet, u: Jet) -> Tensor:
        """Each point's share of each equation. A network errs most where its field is steep, so those count less."""
        steepness = torch.stack([c.grad.square().sum((0, 1)), u.grad.square().sum((0, 1))])
        shares = (steepness / (steepness.mean(1, keepdim=True) + 1e-20)).add_(0.1).pow_(-EVENING)
        return (shares / shares.sum(1, keepdim=True))[self._field_of_row]

    def _pull_to_known(self, outputs: Tensor, known: Tensor) -> Tensor:
        if not known.shape[1]:
            return outputs
        axes = self.axes * self.gains[0]
        slip = (axes.T @ outputs[:-1] - known[:3]) * known[3:]
        return torch.nn.functional.pad(axes @ slip * (self.weights[-1] / known.shape[1]), (0, 0, 0, 1))

    def rebalance(self) -> Tensor:
        """Follow the flow's speed and the sizes of the terms. Returns the factors by which the gains have grown."""
        now, before = self.running, self.gains.clone()
        # The dye's contours move no faster than the fluid, which gives a speed before the flow has one.
        target = 0.7 * torch.maximum(now.velocity, now.dye_change / now.dye_gradient).sqrt()
        speed = target.clamp(0.9 * before[0, 0], 1.1 * before[0, 0])
        unit = speed**2
        # In creeping flow it is viscosity that sets the pressure.
        self.gains[:-1], self.gains[-1] = speed, unit + 3 * self.viscosity * speed
        sizes = (
            torch.ones_like(unit),
            now.transport_terms + 1e-3 * unit,
            now.momentum_terms + 0.4 * unit**2,
            now.continuity_terms + 0.2 * unit,
            2 * unit,
        )
        self.weights.copy_(torch.stack([weight / size for weight, size in zip(WEIGHTS.values(), sizes)]))
        return self.gains / before


def _jet(stacked: Tensor) -> Jet:
    value, dt, grad, lap = stacked.split([1, 1, len(stacked) - 3, 1])
    return Jet(value.squeeze(0), dt.squeeze(0), grad, lap.squeeze(0))


def _measure(misfit: Tensor, equations: Terms, c: Jet, u: Jet) -> Measures:
    def power(*fields: Tensor) -> Tensor:
        return torch.stack(fields).square().sum() / fields[0].shape[-1]

    change, _, diffusion = equations.transport
    return Measures(
        misfit=power(misfit),
        transport=power(residual(equations.transport)),
        momentum=power(residual(equations.momentum)),
        continuity=power(residual(equations.continuity)),
        transport_terms=power(*equations.transport),
        momentum_terms=power(*equations.momentum),
        continuity_terms=power(u.grad),
        velocity=power(u.value),
        dye_change=power(change + diffusion),
        dye_gradient=power(c.grad),
    )
