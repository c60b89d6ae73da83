"""The pressure whose gradient best balances a flow's momentum."""

from __future__ import annotations

from itertools import islice

import numpy as np
import torch
from torch import Tensor

from ...fields.modes import Series
from ...physics.operators import Jet, carried_terms, residual
from ..optimisers.lbfgs import descend
from ..tuning.grid import PRESSURE_NODES, PRESSURE_STEPS
from .evidence import TINY, mean_of
from .forces import scalar_at
from .objective import fluid_weight
from .tiling import Clip
from .tools.filters import cell_means, even_places
from .tools.flow import Flow, collocation_times, standing_waves
from .tools.products import Nodes, across, along, tensor


def velocity_jet(flow: Flow, times: np.ndarray, nodes: Nodes) -> Jet:
    waves, velocity = flow.waves(), flow.velocity(times)
    squares = residual([k * k for k in waves])

    def values(components: list[Series]) -> Tensor:
        return torch.stack([nodes(series) for series in components])

    return Jet(
        values(velocity),
        values(flow.velocity(times, rate=True)),
        [values([u.derivative(axis, waves) for u in velocity]) for axis in range(len(waves))],
        values([Series(u.coefficients * -squares, u.sines) for u in velocity]),
    )


def solve_pressure(clip: Clip, flow: Flow, viscosity: float, factor: float) -> Tensor:
    """Its coefficients. On each axis's standing waves the normal equations of a box full of fluid are diagonal."""
    modes, device = flow.modes, flow.mean.device
    # In a small box the margins hold many of the waves, and with fewer nodes than waves the pressure would ripple.
    step = min(
        np.pi / (PRESSURE_NODES * modes.cutoff),
        *(size / (waves + 2) for size, waves in zip(clip.size, modes.shape[1:])),
    )
    places, times = even_places(clip.size, step), collocation_times(modes)
    nodes, weight = Nodes(modes, places, device), fluid_weight(clip, places).clamp_(1e-4)
    force = residual(carried_terms((jet := velocity_jet(flow, times, nodes)), jet.value, viscosity).values())
    force += clip.forces.drag * jet.value
    if clip.forces.lift:
        scalar = cell_means(scalar_at(clip, flow, times), places, even_places(clip.size, 1))
        force += torch.stack([factor * own * scalar for own in clip.forces.lift])
    force = along(force, tensor(np.linalg.pinv(modes.in_time(times)), device), 1)
    size = mean_of(force, force * weight) ** 0.5 + TINY
    force /= size

    mixtures, values, slopes, squares = [], [], [], []
    for axis, at in enumerate(places):
        cosines, sines = modes.in_space(axis, at, False), modes.in_space(axis, at, True) * -modes.waves(axis)
        mixture, square = standing_waves(cosines, sines, ridge=1e-4)
        mixtures.append(tensor(mixture, device))
        values.append(tensor(cosines @ mixture, device))
        slopes.append(tensor(sines @ mixture, device))
        squares.append(square)
    scale = tensor(np.maximum(sum(np.ix_(*squares)), modes.waves(0)[1] ** 2 / 100) ** -0.5, device)
    gradients = [[(slopes if k == axis else values)[k] for k in range(len(places))] for axis in range(len(places))]
    weight /= weight.numel()

    def objective(position: Tensor) -> tuple[float, Tensor]:
        pressure = position.view(modes.shape) * scale
        misses = [across(pressure, matrices).add_(own) for matrices, own in zip(gradients, force)]
        weighted = [miss * weight for miss in misses]
        back = [across(part, [m.T.contiguous() for m in matrices]) for part, matrices in zip(weighted, gradients)]
        return sum(map(mean_of, misses, weighted)) * force[0].numel(), (2 * scale * residual(back)).flatten()

    position = force.new_zeros(int(np.prod(modes.shape)))
    for _ in islice(descend(objective, position), PRESSURE_STEPS if clip.fluid.min() < 1 else 2):
        pass
    return across(position.view(modes.shape) * scale * size, mixtures)
