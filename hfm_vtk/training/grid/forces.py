"""The momentum equation's further terms on a grid. Each is linear, in the velocity or in the scalar."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...fields.modes import planes
from ...fields.scales import Scales
from ...physics.operators import residual
from ...physics.problem import Problem
from ..assessment.findings import FLUID
from ..job import state_from
from ..settings import Settings
from ..tuning import grid as tuning
from .raster import Raster
from .tools.filters import differentiating, even_places, look_up, refining
from .tools.flow import Flow
from .tools.products import across, along, tensor

if TYPE_CHECKING:
    from .tiling import Clip

_TIMES_AT_ONCE = 8


class Forces(NamedTuple):
    """In pixels and frames, the terms are `drag * velocity + factor * lift * scalar`."""

    drag: float = 0.0
    lift: tuple[float, ...] = ()  # empty if the scalar is passive
    unknown: str | None = None  # the parameter that the factor is, if it is inferred; otherwise the factor is 1


def forces_of(problem: Problem, settings: Settings, raster: Raster) -> Forces:
    """Read off the declared terms: at a unit velocity, and at a unit of the scalar."""
    dimension, lattice = problem.dimension, raster.lattice
    scales = Scales(
        lattice.origin, lattice.axes, np.full(dimension, lattice.spacing), 0, raster.interval, 0, raster.dye_spread
    )
    values = {name: settings.value(name) for name in problem.parameters}
    unknown = next((name for name in values if values[name] is None and name not in FLUID), None)
    blocks = {name: np.zeros((dimension + 3, len(problem.outputs(name)), 2)) for name in problem.networks}
    blocks["flow"][0, 0, 0] = blocks["dye"][0, 0, 1] = 1
    state = state_from(problem, blocks, {name: 1 if own is None else own for name, own in values.items()}, scales)
    by_velocity, by_scalar = residual(problem.terms(state)["momentum"].values()).T
    return Forces(float(by_velocity[0]), tuple(by_scalar.tolist()) if by_scalar.any() else (), unknown)


def scalar_at(clip: Clip, flow: Flow, times: np.ndarray, reach: float = 0) -> Tensor:
    """(times, *pixels), and so far beyond: what the frames before and after show where the flow takes each place."""
    device, pixels, fine = clip.frames.device, even_places(clip.size, 1, reach), even_places(clip.size, 0.5)
    refinement = [tensor(refining(count, 0.1, 0.5), device) for count in clip.size]
    grid, parts = tensor(np.meshgrid(*pixels, indexing="ij"), device), []
    middle = (grid.new_tensor(clip.size).view(-1, *[1] * len(pixels)) - 1) / 2
    for now in map(np.array, batched(times, _TIMES_AT_ONCE, strict=False)):
        later = np.searchsorted(clip.times, now).clip(1, len(clip.times) - 1)
        share = ((now - clip.times[later - 1]) / np.diff(clip.times)[later - 1]).clip(0, 1)
        start, (total, weights) = flow.on_grid(now, pixels).swapaxes(0, 1), grid.new_zeros(2)
        for frames, weight in ((later - 1, 1 - share), (later, share)):
            step, part = (tensor(own, device).view(-1, *[1] * grid.ndim) for own in (clip.times[frames] - now, weight))
            halfway = flow.on_grid((now + clip.times[frames]) / 2, pixels).swapaxes(0, 1)
            places = grid + step * look_up(halfway, pixels, grid + step / 2 * start)
            beyond = ((places - middle).abs() - middle).clamp_(0).sum(1, keepdim=True)
            part = (part + tuning.LEAST_FRAME_SHARE) / (1 + (beyond / tuning.OUTSIDE) ** 4)
            weights = weights + part
            total = total + part * look_up(across(clip.frames[frames], refinement)[:, None], fine, places)
        parts.append((total / weights)[:, 0])
    return torch.cat(parts)


def curl_of_lift(clip: Clip, scalar: Tensor, nodes: Sequence[np.ndarray], reach: float) -> Tensor:
    """(planes, times, *nodes), without the waves that nodes this far apart would take for longer ones."""
    pixels, lift, lowering = even_places(clip.size, 1, reach), clip.forces.lift, []
    slopes = [along(scalar, tensor(differentiating(at, 1), scalar.device), axis) for axis, at in enumerate(pixels, 1)]
    for fine, coarse in zip(pixels, nodes):
        waves = np.arange(len(coarse)) * np.pi / len(fine)
        shares = np.where(waves > 0, 2, 1) / len(fine)
        lowering.append(
            tensor(
                np.cos(np.outer(coarse + 0.5 + reach, waves)) * shares @ np.cos(np.outer(waves, fine + 0.5 + reach)),
                scalar.device,
            )
        )
    return across(torch.stack([lift[j] * slopes[i] - lift[i] * slopes[j] for i, j in planes(len(lift))]), lowering)
