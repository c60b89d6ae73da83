"""The loss of one round: the dye's evidence, the curl of momentum, and a weak preference for smooth flows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...fields.modes import Series, velocity_series, vorticity_series
from ...physics.operators import advection, linear_terms, residual, stretching
from ..tuning import grid as tuning
from .evidence import TINY, Evidence, mean_of
from .forces import curl_of_lift, scalar_at
from .tiling import Clip
from .tools.filters import cell_means, even_places
from .tools.flow import Flow, collocation_times, standing_waves
from .tools.products import Nodes, across, along, tensor


def fluid_weight(clip: Clip, places: list[np.ndarray]) -> Tensor:
    """Nothing at nodes whose cells are half solid, since no equation holds beyond a wall."""
    return cell_means(clip.fluid, places, even_places(clip.size, 1)).mul_(2).sub_(1).clamp_(0)


class Momentum:
    """The curl of the momentum equation, which has no pressure, in the norm that the best pressure would leave."""

    def __init__(self, clip: Clip, flow: Flow) -> None:
        modes, device = flow.modes, flow.mean.device
        step = np.pi / (tuning.MOMENTUM_NODES * modes.cutoff)
        reach = min(tuning.REACH[modes.dimension], tuning.BUOYANT_REACH if clip.forces.lift else math.inf)
        self._forces = clip.forces
        places, times = even_places(clip.size, step, reach), collocation_times(modes)
        self._nodes, self._waves = Nodes(modes, places, device), flow.waves()
        self._squares = residual([k * k for k in self._waves])
        self._splines, self._rates = (tensor(modes.in_time(times, rate), device) for rate in (False, True))
        self._fluid = fluid_weight(clip, places) if clip.fluid.min() < 1 else None
        orders = [np.arange(1, len(at) + 1) * np.pi / len(at) for at in places]
        self._sines = [
            tensor(np.sin(np.outer(k, np.arange(len(k)) + 0.5)) * (2 / len(k)) ** 0.5, device) for k in orders
        ]
        squares = residual(np.ix_(*((k / (at[1] - at[0])) ** 2 for k, at in zip(orders, places))))
        self._norm = tensor(roll_off(squares, modes.cutoff) / squares, device)
        self._lift = (
            curl_of_lift(clip, scalar_at(clip, flow, times, reach), places, reach) if clip.forces.lift else None
        )
        self.factor = 1.0  # of the lift, in the last curl
        if self._lift is not None and clip.forces.unknown:
            spectrum, weighted = self.spectrum(self._lift)
            self._regressor = weighted / (mean_of(spectrum, weighted) + TINY)

    def curl(self, stream: Tensor, mean: Tensor, viscosity: Tensor | float) -> Tensor:
        """(planes, times, *nodes). An unknown buoyancy is the one that leaves the least."""
        curl = self._passive_curl(stream, mean, viscosity)
        if self._lift is None:
            return curl
        if self._forces.unknown:
            self.factor = -mean_of(self.spectrum(curl.detach())[0], self._regressor)
        return curl + self.factor * self._lift

    def _passive_curl(self, stream: Tensor, mean: Tensor, viscosity: Tensor | float) -> Tensor:
        nodes, waves, now = self._nodes, self._waves, along(stream, self._splines, 1)
        velocity, vorticity = velocity_series(now, self._splines @ mean, waves), vorticity_series(now, waves)
        linear = residual(linear_terms(along(stream, self._rates, 1), now * -self._squares, viscosity))
        linear = linear + self._forces.drag * now if self._forces.drag else linear
        speeds, sums = [nodes(u) for u in velocity], [nodes(part) for part in vorticity_series(linear, waves)]
        sums = [total + advection(speeds, self._gradient(part)) for total, part in zip(sums, vorticity)]
        if len(waves) == 2:
            return sums[0][None]
        stretched = stretching([nodes(part) for part in vorticity], [self._gradient(u) for u in velocity])
        return torch.stack([total + term for total, term in zip(sums, stretched)])

    def _gradient(self, series: Series) -> list[Tensor]:
        return [self._nodes(series.derivative(axis, self._waves)) for axis in range(len(self._waves))]

    def spectrum(self, curl: Tensor) -> tuple[Tensor, Tensor]:
        """Two arrays whose inner product is the mean square of the momentum that has this curl."""
        spectrum = across(curl if self._fluid is None else curl * self._fluid, self._sines)
        return spectrum, spectrum.detach() * (self._norm / curl[0].numel())

    def power(self, curl: Tensor) -> float:
        return mean_of(*self.spectrum(curl)) * curl.numel()

    def viscous_power(self, flow: Flow) -> float:
        """Of the viscous term, for a viscosity of 1."""
        return self.power(
            self._passive_curl(flow.stream, flow.mean, 1.0) - self._passive_curl(flow.stream, flow.mean, 0.0)
        )


def roll_off(squares: np.ndarray, cutoff: float) -> np.ndarray:
    return 1 / (1 + squares / (tuning.ROLL_OFF * cutoff) ** 2)


def _against_flutter(frequencies: np.ndarray, squares: np.ndarray, energies: np.ndarray) -> np.ndarray:
    """A prior against long waves that change far faster than the flow could carry them.

    They have no curl, the dye hardly shows them between runs, and they would spoil the pressure. It gives way at
    frequencies where the flow has real energy, as one that is shaken does.
    """
    haste = np.minimum(frequencies / (tuning.FLUTTER_SPEED**2 * squares + tuning.FLUTTER_WAVE**2), 1) ** 3
    found = (haste * energies).sum(tuple(range(1, haste.ndim)), keepdims=True)
    return tuning.FLUTTER * haste / (1 + (found / tuning.REAL_FLUTTER) ** 2)


class Sizes(NamedTuple):
    noise: float  # the squared speed that the flow does not explain
    speed: float
    fineness: float  # the vorticity's usual wave number
    stiffness: float


class Objective:
    """Its unknowns are changes of the flow's standing waves, scaled by a guess at the Hessian's diagonal."""

    def __init__(self, clip: Clip, flow: Flow, evidence: Evidence, sizes: Sizes, viscosity: float, free: bool) -> None:
        modes, device, (noise, speed, fineness, stiffness) = flow.modes, flow.mean.device, sizes
        self.momentum, self._flow, self._evidence, self._viscosity = Momentum(clip, flow), flow, evidence, viscosity
        drag, self._waves = clip.forces.drag, flow.waves()
        self._weight = 1 / (speed**2 / stiffness + drag**2 / tuning.MOST_DRAG_WEIGHT)
        self._nodes = Nodes(modes, evidence.places, device)
        self._splines = tensor(modes.in_time(evidence.times), device)
        times = (np.arange(8 * modes.intervals) + 0.5) * modes.duration / (8 * modes.intervals)
        mixtures, frequencies = standing_waves(modes.in_time(times), modes.in_time(times, rate=True))
        self._mixtures, unmixing = tensor(mixtures, device), tensor(np.linalg.inv(mixtures), device)
        self._start, self._mean_start = along(flow.stream, unmixing, 1), unmixing @ flow.mean

        squares = residual([k * k for k in modes.wave_vector()])[None]
        frequencies = frequencies.reshape(-1, *[1] * modes.dimension)
        smoothing = tuning.SMOOTHING / min(len(evidence.times), tuning.SMOOTHING_RUNS) * noise / speed**2
        prior = smoothing * (1 + (squares + frequencies / speed**2) / tuning.SMOOTH_WAVE**2)
        prior = (
            prior * (1 + (squares / tuning.SMALLEST_EDDY**2) ** 2)
            + tuning.LEAST_SMOOTHING * (squares / fineness**2) ** 2
        )
        energy = 0.5**modes.dimension * (squares + 1e-4)  # of a wave of the stream function
        energies = self._start.square().sum(0).cpu().numpy() * energy
        energies.reshape(len(energies), -1)[:, 0] = self._mean_start.square().sum(1).cpu().numpy()
        length = min((len(clip.times) - 1) / tuning.FLUTTER_FRAMES, 1)
        prior = prior + length * _against_flutter(frequencies / speed**2, squares, energies / speed**2)
        inertia = frequencies + tuning.ADVECTED_SHARE * speed**2 * squares + (drag + viscosity * squares) ** 2
        diagonal = tuning.DYE_CURVATURE + self._weight * inertia * roll_off(squares, modes.cutoff) + prior
        self._scale, self._prior = tensor((energy * diagonal) ** -0.5, device), tensor(energy * prior, device)
        self._mean_prior = tensor(prior.reshape(len(prior), -1)[:, :1] - smoothing, device)
        self._mean_scale = tensor(diagonal.reshape(len(prior), -1)[:, :1] ** -0.5, device)
        viscous = self._weight * self.momentum.viscous_power(flow) if free else 0.0
        self._viscosity_scale = viscous**-0.5 if viscous > TINY else 0.0
        self.position = flow.mean.new_zeros(flow.stream.numel() + flow.mean.numel() + 1)

    def _changes(self, position: Tensor) -> tuple[Tensor, Tensor, Tensor | float]:
        flow = self._flow
        stream, mean, viscosity = position.split([flow.stream.numel(), flow.mean.numel(), 1])
        return (
            stream.view_as(flow.stream) * self._scale,
            mean.view_as(flow.mean) * self._mean_scale,
            self._viscosity + viscosity[0] * self._viscosity_scale if self._viscosity_scale else self._viscosity,
        )

    def result(self) -> tuple[Flow, float]:
        """The flow and the viscosity at `position`."""
        (stream, mean, viscosity), flow = self._changes(self.position), self._flow
        stream, mean = flow.stream + along(stream, self._mixtures, 1), flow.mean + self._mixtures @ mean
        return Flow(flow.modes, stream, mean), float(viscosity)

    def __call__(self, position: Tensor) -> tuple[float, Tensor]:
        """Each part is a quadratic form, so it has the gradient of twice the product with its own cotangent."""
        position, evidence = position.detach().requires_grad_(), self._evidence
        with torch.enable_grad():
            waves, mean_waves, viscosity = self._changes(position)
            stream, mean = along(waves, self._mixtures, 1), self._mixtures @ mean_waves
            series = velocity_series(along(stream, self._splines, 1), self._splines @ mean, self._waves)
            change = [self._nodes(u) for u in series]
            pairs, linear, count = [], 0.0, change[0].numel()
            for own, row, slope in zip(change, evidence.curvature, evidence.slope):
                cotangent = torch.addcmul(slope, row[0], change[0].detach())
                for curvature, other in zip(row[1:], change[1:]):
                    cotangent.addcmul_(curvature, other.detach())
                pairs.append((own, cotangent, 1 / count))
                linear += mean_of(own.detach(), slope)
            curl = self.momentum.curl(self._flow.stream + stream, self._flow.mean + mean, viscosity)
            pairs.append((*self.momentum.spectrum(curl), self._weight))
            for whole, prior in ((self._start + waves, self._prior), (self._mean_start + mean_waves, self._mean_prior)):
                pairs.append((whole, whole.detach() * prior, 1.0))
            total = residual([(own.flatten() @ cotangent.flatten()) * (2 * weight) for own, cotangent, weight in pairs])
            total.backward()
        assert position.grad is not None
        value = float(total.detach()) / 2 + linear
        return value if math.isfinite(value) else math.inf, position.grad
