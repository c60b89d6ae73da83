"""The loss: how hard each misfit and residual pulls on the networks' outputs.

Everything here is in the networks' units and stays on the device. docs/method.md gives the reasons.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from ..core.equations import Jet, Terms, evenly_lit, residual, terms
from .fluid import Fluid
from .measures import Measures, measure
from .multipliers import Multipliers
from .pools import Pools

# Each mean square is taken against the size of its own terms, and then weighs this much.
WEIGHTS = {"misfit": 30.0, "transport": 1.0, "momentum": 0.2, "continuity": 1.0, "known": 1.0}
NOISE = 0.03  # over the concentration's spread; data with more weighs less, by the square
WAIT = 300.0  # about the squared rate of change of the liveliest dye that a window holds
EVENING = 0.7  # residuals are divided by the local squared gradient to this power
SMOOTHING = 0.1  # of the running measures, a round


class Points(NamedTuple):
    """The residual points of one step."""

    volumes: Tensor  # the share of the region that each stands for, against an even draw
    cells: Tensor  # of the multipliers


class Pulls(NamedTuple):
    """The gradient of the equations' part of the loss."""

    jets: tuple[Tensor, ...]
    fluid: Tensor | None
    squares: Tensor  # the weighted squared residual at each point


class Loss:
    def __init__(self, pools: Pools, fluid: Fluid, points: int) -> None:
        dimension, device = pools.scales.dimension, pools.places.device
        self.fluid, self._most_noise = fluid, pools.most_noise
        self._black = pools.scales.black
        self.axes = torch.tensor(pools.scales.axes, dtype=torch.float32, device=device)
        self.gains = torch.ones(dimension + 1, 1, device=device)  # of the flow network's outputs
        self.weights = torch.ones(len(WEIGHTS), device=device)
        self.multipliers = Multipliers(pools.box, points, device)
        self.latest, self.averages = torch.zeros(2, len(Measures._fields), device=device)
        self._weight_of_row = torch.tensor([1, *[2] * dimension, 3], device=device)
        self._field_of_row = torch.tensor([0, *[1] * (dimension + 1)], device=device)

    def state(self) -> list[Tensor]:
        return [self.gains, self.weights, self.latest, self.averages, self.multipliers.values]

    def equations(self, jets: list[Tensor], fluid: Tensor) -> tuple[Terms, Jet, Jet]:
        """From the blocks of the dye's network, the flow's and any lighting's."""
        dye, flow, *light = jets
        velocity, pressure = (flow * self.gains).split([len(self.axes), 1], 1)
        c, u = Jet.of(dye), Jet.of(velocity)
        # Lighting belongs here and not in the misfit, where it and the dye could only move in step, and slowly.
        c = evenly_lit(c, Jet.of(light[0]), self._black) if light else c
        return terms(c, u, pressure[2:-1, 0], *fluid), c, u

    def pull_to_samples(self, misfit: Tensor) -> Tensor:
        return misfit * (self.weights[0] / misfit.shape[1])

    def floor(self, squares: Tensor) -> Tensor:
        """What a fit cannot get rid of: its residuals, and the little of the noise that does not average out."""
        return squares.mean() + 0.02 * self.weights[0] * Measures(*self.averages).misfit

    def pull_to_known(self, outputs: Tensor, known: Tensor) -> Tensor:
        if not known.shape[1]:
            return outputs
        axes = self.axes * self.gains[0]
        slip = (axes.T @ outputs[:-1] - known[:3]) * known[3:]
        return torch.nn.functional.pad(axes @ slip * (self.weights[-1] / known.shape[1]), (0, 0, 0, 1))

    def pull_to_equations(self, jets: list[Tensor], points: Points, misfit: Tensor | None) -> Pulls:
        """With a misfit, the running measures are brought up to date too."""
        sources = [tensor.detach() for tensor in (*jets, self.fluid.values)]
        varied = [source.requires_grad_() for source in sources[: len(jets) + self.fluid.learns]]
        with torch.enable_grad():
            equations, c, u = self.equations(sources[:-1], sources[-1])
            residuals = torch.cat([residual(equation) for equation in equations])
        if misfit is not None:
            torch.stack(measure(misfit, equations, c, u, points.volumes), out=self.latest)
            self.averages.lerp_(self.latest, SMOOTHING)
        weights = self.weights[self._weight_of_row, None]
        pull = self.multipliers.pull(points.cells, points.volumes, residuals).addcmul_(residuals, self._evening(c, u))
        found = torch.autograd.grad(residuals, varied, pull.mul_(weights))
        return Pulls(
            found[: len(jets)], found[-1] if self.fluid.learns else None, (residuals.square() * weights).sum(0)
        )

    def _evening(self, c: Jet, u: Jet) -> Tensor:
        """Each point's share of each equation. A network errs most where its field is steep, so those count less."""
        steepness = torch.stack([c.grad.square().sum((0, 1)), u.grad.square().sum((0, 1))])
        shares = (steepness / (steepness.mean(1, keepdim=True) + 1e-20)).add_(0.1).pow_(-EVENING)
        return (shares / shares.sum(1, keepdim=True))[self._field_of_row]

    def rebalance(self) -> Tensor:
        """Follow the noise, the speed and the sizes of the terms. Returns the factors by which the gains grew."""
        now, before = Measures(*self.averages), self.gains.clone()
        target = 0.7 * now.least_speed()
        speed = target.clamp(0.9 * before[0, 0], 1.1 * before[0, 0])
        unit = speed**2
        # In creeping flow it is viscosity that sets the pressure.
        self.gains[:-1], self.gains[-1] = speed, unit + 3 * self.fluid.values[0] * speed
        # Only what may be noise lowers the data's weight, and only as far as the transport equation can take over.
        unfitted = (now.misfit - self._most_noise).clamp(min=0)
        credit = NOISE**2 + 0.1 * now.transport / now.transport_terms + unfitted
        sizes = (
            (now.misfit / credit).clamp(min=1),
            # A blank dye has no residual, so transport waits until the dye has been learnt.
            now.transport_terms + 1e-3 * unit + WAIT * unfitted,
            now.momentum_terms + 0.4 * unit**2,
            now.continuity_terms + 0.2 * unit,
            2 * unit,
        )
        self.weights.copy_(torch.stack([weight / size for weight, size in zip(WEIGHTS.values(), sizes)]))
        return self.gains / before
