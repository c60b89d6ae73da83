"""How well a tile's flow explains its dye, and how wrong it is likely to be, place by place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...fields.modes import vorticity_series
from ...physics.operators import advection, carried_terms, residual
from ..assessment.diagnosis import poorly_explained
from ..assessment.measures import Measures
from ..tuning import grid as tuning
from .evidence import TINY, Transport, mean_of
from .objective import Momentum, fluid_weight
from .pressure import velocity_jet
from .tiling import Clip
from .tools.filters import blurred, blurring, cell_means, even_places
from .tools.flow import Flow
from .tools.products import Nodes, along, tensor


class Assessment(NamedTuple):
    measures: Measures
    isotropy: float  # the dye's weakest mean squared slope over its strongest
    coherence: float  # the share of its squared gradient that the frames of a run agree on
    lost: bool  # whether they disagree in their pattern, and not just by noise
    error: float  # the root mean square of the uncertainty
    uncertainty: np.ndarray  # as a `Tile` has it


def mean_square(clip: Clip, flow: Flow, less: Flow | None = None) -> float:
    """Of the velocity in the fluid, or of its difference from another."""
    places = even_places(clip.size, tuning.UNCERTAINTY_STEP)
    times = np.linspace(0, flow.modes.duration, 2 * tuning.SAMPLED_TIMES + 1)[1::2]
    velocity = flow.on_grid(times, places) - (less.on_grid(times, places) if less else 0)
    weight = cell_means(clip.fluid, places, even_places(clip.size, 1))
    return float((velocity.square().sum(0) * weight).mean() / (weight.mean() + TINY))


def fineness(clip: Clip, flow: Flow) -> float:
    """The usual wave number of the vorticity, in the fluid."""
    modes, waves, device = flow.modes, flow.waves(), flow.mean.device
    places = even_places(clip.size, tuning.UNCERTAINTY_STEP, -2)
    nodes, weight = Nodes(modes, places, device), fluid_weight(clip, places)
    splines = tensor(modes.in_time(np.linspace(0, modes.duration, 2 * tuning.SAMPLED_TIMES + 1)[1::2]), device)
    vorticity = vorticity_series(along(flow.stream, splines, 1), waves)
    slopes = [part.derivative(axis, waves) for part in vorticity for axis in range(len(waves))]
    size, steepness = (
        sum(float((nodes(part).square() * weight).sum()) for part in parts) for parts in (vorticity, slopes)
    )
    return max((steepness / size) ** 0.5, np.pi / max(clip.size)) if size else modes.cutoff / 2


def assess(
    clip: Clip,
    transport: Transport,
    before: Flow,
    flow: Flow,
    power: float,
    momentum: Momentum,
    fluid: tuple[float, float],
) -> Assessment:
    tracks, device = transport.tracks, flow.mean.device
    steps = [np.linspace(0, n - 1, max(math.ceil(n / tuning.UNCERTAINTY_STEP), 4)) for n in clip.size]
    per_run = (-1, *[1] * len(steps))
    # The residual has the same noise as the mean dye, and none of its pattern.
    noise = tracks.derivatives(transport.residual * tensor(tracks.spread, device).view(per_run))

    def structure(gradient: Sequence[Tensor]) -> Tensor:
        weighted = [transport.weight * g for g in gradient]
        return torch.stack([torch.stack([cell_means(w * g, steps, tracks.places) for g in gradient]) for w in weighted])

    shown = structure(transport.gradient)
    disputed = structure(noise)
    agreed = shown - disputed
    slopes = np.linalg.eigvalsh(agreed.flatten(2).mean(2).cpu().numpy())
    coherence = float(slopes.sum() / (shown.flatten(2).mean(2).trace() + TINY))

    times = np.linspace(0, flow.modes.duration, max(min(len(tracks.times), flow.modes.intervals), 2))
    speed = (power + transport.noise) ** 0.5
    squares = _squared_error(
        transport, agreed, disputed, steps, times, speed, flow.on_grid(times, steps) - before.on_grid(times, steps)
    )
    measures = _measures(clip, transport, flow, momentum, *fluid)
    mismatch = measures.transport * float(np.mean(tracks.counts * tracks.spread**2))
    # What the equations leave unexplained is a bias, which the pattern's slope does not average away.
    if poorly_explained(residuals := measures.residuals()):
        share = residuals["transport"]
        squares.clamp_(min(tuning.RESIDUAL_SHARE * share, tuning.ROOT_SHARE * share**0.5) ** 2 * speed**2)
    if lost := coherence < tuning.COHERENT and mismatch > tuning.MISMATCH**2:
        squares.clamp_(speed**2)
    weight = cell_means(clip.fluid, steps, even_places(clip.size, 1))
    error = float((squares * weight).mean() / (weight.mean() + TINY)) ** 0.5
    logarithm = (squares + TINY).log().div_(2).cpu().numpy().astype(np.float16)
    return Assessment(measures, float(slopes[0] / (slopes[-1] + TINY)), coherence, lost, error, logarithm)


def _squared_error(
    transport: Transport,
    agreed: Tensor,
    disputed: Tensor,
    steps: list[np.ndarray],
    times: np.ndarray,
    speed: float,
    moved: Tensor,
) -> Tensor:
    """The residual over the dye's weakest slope nearby, and how far the flow moved in the last round."""
    tracks, device = transport.tracks, moved.device
    # Momentum carries what the dye shows to other times, for as long as the dye takes to cross the neighbourhood.
    reach = max(tuning.NEIGHBOURHOOD / (speed + TINY), float(np.diff(tracks.times).min(initial=times[-1])) / 2)
    nearness = 1 / (1 + np.square((times[:, None] - tracks.times) / reach)) ** 2
    in_time = tensor(nearness / np.maximum(nearness.sum(1, keepdims=True), tuning.LEAST_NEARNESS), device)

    def nearby(field: Tensor, width: float) -> Tensor:
        return blurred(along(field, in_time, -1 - len(steps)), steps, width)

    structure = nearby(agreed, tuning.NEIGHBOURHOOD).movedim((0, 1), (-2, -1))
    weakest = tensor(np.linalg.eigvalsh(structure.cpu().numpy())[..., 0].clip(0), device)
    misfit = nearby(
        cell_means(transport.weight * transport.residual.square(), steps, tracks.places), tuning.NEIGHBOURHOOD
    )
    runs = max(float(np.median(nearness.sum(1))), 1)
    noise = (
        tuning.NOISE_SHARE * (misfit + tuning.COMMON_NOISE * transport.noise) / runs + (tuning.LEAST_ERROR * speed) ** 2
    )
    movement = blurred(moved.square().sum(0), steps, tuning.UNCERTAINTY_STEP)
    movement = along(movement, tensor(blurring(len(times), 1), device), 0)
    # Where the frames differ by far more than their noise, the flow has matched the wrong features.
    mismatch, pattern = (
        blurred(part.diagonal().sum(-1), steps, tuning.NEIGHBOURHOOD) for part in (disputed, agreed + disputed)
    )
    excess = (mismatch - tuning.NOISE_MARGIN * float(np.quantile(mismatch.cpu().numpy(), tuning.QUIET))).clamp_(0) / (
        pattern + tuning.FAINTEST_PATTERN
    )
    lost = nearby(excess.div_(tuning.LOST).square_().clamp_(max=1), tuning.NEIGHBOURHOOD)
    # Clean data shows even the faintest dye, but the fit takes too little notice of it.
    most = (tuning.BLIND_ERROR * speed) ** 2
    unseen = torch.maximum(noise / (weakest + noise / most + TINY), most / (1 + weakest / tuning.BLIND_SLOPE) ** 4)
    return unseen + lost * speed**2 + tuning.MOVEMENT_SHARE * movement


def _measures(
    clip: Clip, transport: Transport, flow: Flow, momentum: Momentum, viscosity: float, diffusivity: float
) -> Measures:
    tracks, device = transport.tracks, flow.mean.device
    some = slice(None, None, -(-len(tracks.times) // tuning.SAMPLED_TIMES))
    weight = transport.weight[some] / (transport.weight[some].mean() + TINY)

    def without_noise(*fields: Tensor) -> float:
        return max(
            sum(mean_of(field[:, tuning.NOISE_LAG :], (field * weight)[:, : -tuning.NOISE_LAG]) for field in fields), 0
        )

    gradient, misfit, laplacian = (
        [g[some] for g in transport.gradient],
        transport.residual[some],
        transport.laplacian[some],
    )
    carried = advection(list(flow.on_grid(tracks.times[some], tracks.places)), gradient)
    spreading = diffusivity * laplacian
    by_run = (transport.residual.square() * tracks.valid).flatten(1).mean(1).cpu().numpy()

    places = even_places(clip.size, tuning.UNCERTAINTY_STEP)
    jet, inside = velocity_jet(flow, tracks.times[some], Nodes(flow.modes, places, device)), fluid_weight(clip, places)

    def power(*fields: Tensor) -> float:
        return float((residual([field.square() for field in fields]).sum(0) * inside).mean() / (inside.mean() + TINY))

    return Measures(
        misfit=float(np.mean(by_run * tracks.counts * tracks.spread**2)) / (float(tracks.valid.mean()) + TINY),
        transport=without_noise(misfit),
        momentum=momentum.power(momentum.curl(flow.stream, flow.mean, viscosity)),
        continuity=0.0,
        transport_terms=without_noise(misfit + spreading - carried, carried, spreading),
        momentum_terms=power(*carried_terms(jet, jet.value, viscosity).values(), clip.forces.drag * jet.value),
        continuity_terms=power(*jet.grad),
        velocity=power(jet.value),
        velocity_laplacian=momentum.viscous_power(flow),
        dye_change=without_noise(carried),
        dye_gradient=without_noise(*gradient),
        dye_laplacian=without_noise(laplacian),
    )
