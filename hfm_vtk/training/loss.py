"""The loss: how hard each misfit and residual pulls on the networks' outputs."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from ..core.equations import Jet, Terms, residual, terms

# Each mean square is taken against the size of its own terms, and then weighs this much.
WEIGHTS = {"misfit": 30.0, "transport": 1.0, "momentum": 0.1, "continuity": 1.0}
EVENING = 0.7  # residuals are divided by the local squared gradient to this power
CELLS = 512  # of space and time, each of whose mean residuals has a multiplier
MULTIPLIER_RATE = 0.005
MULTIPLIER_GAIN = 30.0
SMOOTHING = 0.15  # of the running sizes, a round


class Loss:
    def __init__(self, box: np.ndarray, viscosity: float, diffusivity: float, device: torch.device) -> None:
        self.viscosity, self.diffusivity = viscosity, diffusivity
        self.dimension = box.shape[1] - 1
        self.box = torch.as_tensor(box, device=device)
        self.speed = torch.ones((), device=device)
        self.gains = torch.ones(self.dimension + 1, 1, device=device)  # of the flow network's outputs
        self.weights = torch.ones(len(WEIGHTS), device=device)
        self.row_weights = torch.ones(self.dimension + 2, 1, device=device)
        self.measures = torch.zeros(10, device=device)
        self.cells_across = round(CELLS ** (1 / box.shape[1]))
        self.multipliers = torch.zeros(self.dimension + 2, self.cells_across ** box.shape[1], device=device)
        self.occupied = torch.ones((), device=device)
        self.rows = torch.tensor([0] + [1] * self.dimension + [2], device=device)

    def state(self) -> list[Tensor]:
        return [self.speed, self.gains, self.weights, self.row_weights, self.measures, self.multipliers]

    def cells(self, inputs: Tensor) -> Tensor:
        across = self.cells_across
        place = ((inputs - self.box[0]) * (across / (self.box[1] - self.box[0]))).long().clamp_(0, across - 1)
        cells = (place * across ** torch.arange(inputs.shape[-1], device=inputs.device)).sum(-1)
        self.occupied.copy_(torch.zeros_like(self.multipliers[0]).index_fill_(0, cells.flatten(), 1).sum())
        return cells

    def terms(self, dye: Tensor, flow: Tensor) -> tuple[Terms, Jet, Jet]:
        velocity, pressure = (flow * self.gains).split([self.dimension, 1], 1)
        c, u = _jet(dye), _jet(velocity)
        return terms(c, u, pressure[2:-1, 0], self.viscosity, self.diffusivity), c, u

    def pulls(self, misfit: Tensor, dye: Tensor, flow: Tensor, cells: Tensor, measure: bool) -> tuple[Tensor, ...]:
        with torch.enable_grad():
            equations, c, u = self.terms(dye.requires_grad_(), flow.requires_grad_())
            residuals = torch.cat([residual(equation) for equation in equations])
        if measure:
            self.measure(misfit, equations, c, u)
        steepness = torch.stack([c.grad.square().sum((0, 1)), u.grad.square().sum((0, 1))])
        evening = (steepness / (steepness.mean(1, keepdim=True) + 1e-20)).add_(0.1).pow_(-EVENING)
        evening = (evening / evening.sum(1, keepdim=True))[self.rows.clamp(max=1)]
        count = len(cells)
        pull = (residuals * evening).add_(self.multipliers[:, cells], alpha=1 / count).mul_(self.row_weights)
        self.multipliers.mul_(1 - MULTIPLIER_RATE / MULTIPLIER_GAIN)
        self.multipliers.index_add_(1, cells, residuals * self.occupied, alpha=MULTIPLIER_RATE / count)
        return misfit * (self.weights[0] / len(misfit)), *torch.autograd.grad(residuals, (dye, flow), pull)

    def measure(self, misfit: Tensor, equations: Terms, c: Jet, u: Jet) -> None:
        def power(*fields: Tensor) -> Tensor:
            return sum(field.square().sum() for field in fields) / fields[0].shape[-1]

        now = torch.stack(
            [
                misfit.square().mean(),
                *(power(residual(equation)) for equation in equations),
                power(*equations.transport),
                power(*equations.momentum),
                power(u.grad),
                power(u.value),
                power(c.dt + equations.transport[2]),
                power(c.grad),
            ]
        )
        self.measures.lerp_(now, SMOOTHING)

    def rebalance(self) -> Tensor:
        """Follow the flow's speed and the terms' sizes. Returns the factors by which the gains have grown."""
        transport, momentum, gradient, speed, change, slope = self.measures[4:]
        square = torch.maximum(speed, change / slope)
        self.speed.copy_(self.speed * (0.7 * square.sqrt() / self.speed).clamp(0.9, 1.1))
        unit = self.speed**2
        sizes = [torch.ones_like(unit), transport + 1e-3 * unit, momentum + 0.4 * unit**2, gradient + 0.2 * unit]
        self.weights.copy_(torch.stack([weight / size for weight, size in zip(WEIGHTS.values(), sizes)]))
        self.row_weights.copy_(self.weights[1:][self.rows, None])
        before = self.gains.clone()
        self.gains[:-1], self.gains[-1] = self.speed, unit + 3 * self.viscosity * self.speed
        return (self.gains / before)[:, 0]


def _jet(stacked: Tensor) -> Jet:
    value, dt, grad, lap = stacked.split([1, 1, len(stacked) - 3, 1])
    return Jet(value.squeeze(0), dt.squeeze(0), grad, lap.squeeze(0))
