"""How much each part of the loss weighs, and how large the networks' outputs are. Both follow the fit, round by round.

Everything here is in the networks' units and stays on the device. docs/method.md gives the reasons.
"""

from __future__ import annotations

import torch
from torch import Tensor

from ...observations.rays import Rays
from ...physics.crossing import CROSSING
from ...physics.problem import Problem
from ..assessment.measures import Measures, measure_names
from ..setup.pools import Pools
from ..tuning import networks as tuning
from ..tuning.checks import LASTING_NOISE


class Balance:
    def __init__(self, problem: Problem, pools: Pools) -> None:
        device, self._problem, self._most_noise = pools.places.device, problem, pools.most_noise
        data, self._is_slice = pools.observations[0], CROSSING in problem.effects
        table = tuning.EQUATIONS | (tuning.EQUATIONS_IN_A_SLICE if self._is_slice else {})
        table |= tuning.EQUATIONS_FOR_VIEWS if isinstance(data, Rays) else {}
        self.weighings = {name: table.get(name, tuning.Weighing()) for name in problem.equations}
        self._takeover = 0 if isinstance(data, Rays) else tuning.TAKEOVER
        self._measured_speed = data.size if data.network == "flow" else 0.0
        self._most_weight = tuning.DATA_WEIGHTS[data.network]
        outputs = {name: [field.like for field in problem.outputs(name)] for name in problem.networks}
        self._likes = {name: likes for name, likes in outputs.items() if any(likes)}
        self.gains = {name: torch.ones(len(likes), 1, device=device) for name, likes in self._likes.items()}
        counts = [1, 1, len(problem.equations), len(problem.penalties)]
        self._weights = torch.ones(sum(counts), device=device)
        self.data_weight, self.known_weight, self.equation_weights, self.penalty_weights = self._weights.split(counts)
        self.penalty_weights.zero_()
        self.slack: dict[str, float] = {}  # factors on the weights of equations
        self._names = measure_names(problem)
        self.latest, self.averages = torch.zeros(2, len(self._names), device=device)

    def state(self) -> dict[str, Tensor]:
        gains = {f"gains/{name}": own for name, own in self.gains.items()}
        return {**gains, "weights": self._weights, "latest": self.latest, "averages": self.averages}

    def named(self, measures: Tensor | list[float]) -> Measures:
        return Measures(**dict(zip(self._names, measures, strict=True)))

    def note(self, measures: Tensor) -> None:
        self.latest.copy_(measures)
        self.averages.lerp_(self.latest, tuning.SMOOTHING)

    def trust(self) -> float:
        """The share of its full weight that noise has left the data."""
        return float(self.data_weight) / self._most_weight

    def residuals(self) -> dict[str, float]:
        return self.named(self.averages.tolist()).residuals()

    def floor(self) -> Tensor:
        """What a fit cannot get rid of: its residuals, and the little of the noise that does not average out."""
        now = self.named(self.averages)
        residuals = torch.stack([getattr(now, name) for name in self._problem.equations])
        return self.equation_weights @ residuals + self.data_weight[0] * LASTING_NOISE * now.misfit

    def follow(self, viscosity: Tensor, taken: int) -> dict[str, Tensor]:
        """The noise, the speed and the sizes of the terms. Returns the factors by which the gains grew."""
        now, before, change = self.named(self.averages), self.gains["flow"][0, 0], tuning.MOST_SPEED_CHANGE
        speed = (tuning.OUTPUT_SPEED * now.least_speed().clamp(min=self._measured_speed)).clamp(
            (1 - change) * before, (1 + change) * before
        )
        unit = speed**2
        pressure = unit + tuning.VISCOUS_PRESSURE * viscosity * speed + now.further_forces**0.5
        sizes, growth = {"speed": speed, "pressure": pressure, None: torch.ones_like(speed)}, {}
        for name, likes in self._likes.items():
            gains = torch.stack([sizes[like] for like in likes])[:, None]
            growth[name] = gains / self.gains[name]
            self.gains[name].copy_(gains)

        # Only what may be noise lowers the data's weight, and only as far as the first equation can take over.
        unfitted, first = (now.misfit - self._most_noise).clamp(min=0), next(iter(self._problem.equations))
        unexplained = getattr(now, first) / getattr(now, f"{first}_terms")
        credit = tuning.NOISE**2 + self._takeover * unexplained + unfitted
        weights = [self._most_weight / (now.misfit / credit).clamp(min=1), tuning.KNOWN_WEIGHT / unit]
        stiffness = min(max(taken / tuning.SUPPLE_STEPS, 1) ** tuning.STIFFENING, tuning.MOST_STIFFNESS)
        stiffness = 1 if self._is_slice else stiffness
        for name, equation in self._problem.equations.items():
            own = self.weighings[name]
            size = getattr(now, f"{name}_terms") + own.least_size * (
                unit**own.power + now.further_forces * (name == "momentum")
            )
            # A blank dye has no residual, so its equation waits until it has been learnt.
            size = size / stiffness if equation.exact else size + tuning.WAIT * unfitted
            weights.append(own.weight * self.slack.get(name, 1) / size)
        factors = dict(zip([None, *self._problem.equations], [torch.ones_like(speed), *weights[2:]]))
        for name in self._problem.penalties:
            if name in tuning.PRIORS:
                weights.append(tuning.PRIORS[name] * unexplained * (tuning.PRIORS_IN_A_SLICE if self._is_slice else 1))
            else:
                weight, factor = tuning.PENALTIES[name]
                weights.append(weight * min(taken / tuning.PENALTY_STEPS, 1) ** 2 * factors[factor])
        self._weights.copy_(torch.stack(weights))
        return growth
