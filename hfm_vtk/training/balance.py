"""How much each part of the loss weighs, and how large the flow's outputs are. Both follow the fit, round by round.

Everything here is in the networks' units and stays on the device. docs/method.md gives the reasons.
"""

from __future__ import annotations

import torch
from torch import Tensor

from .measures import Measures
from .pools import Pools

# Each mean square is taken against the size of its own terms, and then weighs this much.
WEIGHTS = {"misfit": 30.0, "transport": 1.0, "momentum": 0.2, "continuity": 1.0, "known": 1.0}
NOISE = 0.03  # over the concentration's spread; data with more weighs less, by the square
WAIT = 300.0  # about the squared rate of change of the liveliest dye that a window holds
SMOOTHING = 0.1  # of the running measures, a round
_SUPPLE_STEPS, _MOST_STIFFNESS = 5000, 8


class Balance:
    def __init__(self, pools: Pools) -> None:
        device, self._most_noise = pools.places.device, pools.most_noise
        self.gains = torch.ones(pools.scales.dimension + 1, 1, device=device)  # of the flow network's outputs
        self.weights = torch.ones(len(WEIGHTS), device=device)
        self.latest, self.averages = torch.zeros(2, len(Measures._fields), device=device)

    def state(self) -> list[Tensor]:
        return [self.gains, self.weights, self.latest, self.averages]

    def note(self, measures: Tensor) -> None:
        self.latest.copy_(measures)
        self.averages.lerp_(self.latest, SMOOTHING)

    def trust(self) -> float:
        """The share of its full weight that noise has left the data."""
        return float(self.weights[0]) / WEIGHTS["misfit"]

    def residuals(self) -> dict[str, float]:
        return Measures(*self.averages.tolist()).residuals()

    def floor(self) -> Tensor:
        """What a fit cannot get rid of: its residuals, and the little of the noise that does not average out."""
        now = Measures(*self.averages)
        return (self.weights[:4] * torch.stack([0.004 * now.misfit, now.transport, now.momentum, now.continuity])).sum()

    def follow(self, viscosity: Tensor, taken: int) -> Tensor:
        """The noise, the speed and the sizes of the terms. Returns the factors by which the gains grew."""
        now, before = Measures(*self.averages), self.gains.clone()
        target = 0.7 * now.least_speed()
        speed = target.clamp(0.9 * before[0, 0], 1.1 * before[0, 0])
        unit = speed**2
        # In creeping flow it is viscosity that sets the pressure.
        self.gains[:-1], self.gains[-1] = speed, unit + 3 * viscosity * speed
        # Only what may be noise lowers the data's weight, and only as far as the transport equation can take over.
        unfitted = (now.misfit - self._most_noise).clamp(min=0)
        credit = NOISE**2 + 0.1 * now.transport / now.transport_terms + unfitted
        # The flow's equations are exact and the data is not, so they weigh more once the networks can satisfy them.
        stiffness = min(max(taken / _SUPPLE_STEPS, 1) ** 1.5, _MOST_STIFFNESS)
        sizes = (
            (now.misfit / credit).clamp(min=1),
            # A blank dye has no residual, so transport waits until the dye has been learnt.
            now.transport_terms + 1e-3 * unit + WAIT * unfitted,
            (now.momentum_terms + 0.4 * unit**2) / stiffness,
            (now.continuity_terms + 0.2 * unit) / stiffness,
            2 * unit,
        )
        self.weights.copy_(torch.stack([weight / size for weight, size in zip(WEIGHTS.values(), sizes)]))
        return self.gains / before
