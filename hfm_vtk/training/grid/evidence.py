"""What the dye and the known velocities say of a small change of the flow: a quadratic form at each node."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...data.known import KnownVelocity
from ...geometry.lattice import interpolate
from ...physics.operators import linear_terms, residual
from ..tuning import grid as tuning
from .tiling import Clip
from .tools.filters import cell_means, even_places
from .tools.flow import Flow
from .tools.products import tensor
from .tracks import Tracks

TINY = 1e-20


class Transport(NamedTuple):
    """The transport equation along the tracks. A change v of the velocity adds `gradient . v` to its residual."""

    tracks: Tracks
    residual: Tensor
    gradient: list[Tensor]
    laplacian: Tensor
    weight: Tensor  # such that the gradient's weighted mean square over the fluid is 1
    noise: float  # the residual's weighted mean square, which makes it a squared speed
    diffusivity: float  # the one that the tracks prefer


class Evidence(NamedTuple):
    """The loss is the mean over the nodes of v . (curvature v + 2 slope), for a change v of the velocity."""

    times: np.ndarray
    places: list[np.ndarray]
    curvature: list[list[Tensor]]  # (times, *places) for each pair of axes
    slope: list[Tensor]


def weigh(clip: Clip, tracks: Tracks, diffusivity: float | None, blur: float) -> Transport:
    gradient, laplacian = tracks.derivatives(tracks.dye), residual(tracks.derivatives(tracks.dye, 2))
    rate, curvature = tracks.rate, laplacian
    if clip.unevenly_lit:
        rate, curvature = _without_light(tracks, (rate, curvature), max(tuning.LIGHT, tuning.LIGHT_PER_BLUR * blur))
    # Noise in the Laplacian would draw a plain regression towards zero. It is weak in a smoothed one.
    instrument = tracks.local_mean(curvature, tuning.INSTRUMENT_BLUR * max(blur, 1)).mul_(tracks.valid)
    preferred = max(mean_of(instrument, rate) / (mean_of(instrument, curvature) + TINY), 0)
    misfit = residual(linear_terms(rate, curvature, preferred if diffusivity is None else diffusivity))
    steepness, axes = residual([g * g for g in gradient]), tuple(range(1, misfit.ndim))
    share = tracks.valid.mean(axes, keepdim=True) + TINY
    squares = misfit.square().mul_(tracks.valid)
    usual = squares.mean(axes, keepdim=True) / share + TINY
    width = tuning.SURROUNDINGS * max(blur, 1)
    weight = tracks.valid / tracks.local_mean(squares, width).mul_(tuning.ROBUSTNESS / usual).add_(1)
    # Each run counts by its own noise, so a spoilt frame counts for little.
    weight *= (usual.median() / usual).clamp(max=2)
    local = tracks.local_mean(steepness, width)
    weight *= local.div_(local.mean() + TINY).add_(tuning.FAINTEST).pow_(-tuning.EVENNESS)
    fluid = float(clip.fluid.mean())
    weight *= fluid / (mean_of(weight, steepness) + 1e-12)
    return Transport(tracks, misfit, gradient, curvature, weight, mean_of(weight, squares) / fluid, preferred)


def mean_of(first: Tensor, second: Tensor) -> float:
    """Of their product."""
    return float(first.flatten() @ second.flatten()) / first.numel()


def _without_light(tracks: Tracks, fields: Sequence[Tensor], width: float) -> list[Tensor]:
    """Less what a smooth change of gain and of offset explains: uneven light, flicker and bleaching."""
    valid = tracks.valid
    share = tracks.local_mean(valid, width).add_(1e-3)
    pattern = tracks.dye - tracks.local_mean(tracks.dye * valid, width) / share
    shown = pattern * valid
    power = tracks.local_mean(pattern * shown, width)
    power += 1e-3 * power.mean() + TINY
    centred = [field - tracks.local_mean(field * valid, width).div_(share) for field in fields]
    return [field - tracks.local_mean(field * shown, width).div_(power).mul_(pattern) for field in centred]


def gather(clip: Clip, transport: Transport, flow: Flow) -> Evidence:
    tracks, dimension = transport.tracks, len(clip.size)
    widest = tuning.WIDEST_CELL * (tracks.places[0][1] - tracks.places[0][0])
    places = even_places(clip.size, min(np.pi / (tuning.DYE_NODES * flow.modes.cutoff), widest))
    weighted = [transport.weight * g for g in transport.gradient]
    upper = {
        (i, j): cell_means(weighted[i] * transport.gradient[j], places, tracks.places)
        for i, j in combinations_with_replacement(range(dimension), 2)
    }
    slope = [cell_means(g * transport.residual, places, tracks.places) for g in weighted]
    for known in clip.known:
        curvatures, slopes = _of_known(known, clip.axes, flow, tracks.times, places)
        for (i, j), field in upper.items():
            field += tensor(curvatures[..., i, j], field.device)
        for i, field in enumerate(slope):
            field += tensor(slopes[..., i], field.device)
    curvature = [[upper[min(i, j), max(i, j)] for j in range(dimension)] for i in range(dimension)]
    return Evidence(tracks.times, places, curvature, slope)


def _of_known(
    known: KnownVelocity, axes: np.ndarray, flow: Flow, times: np.ndarray, places: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each miss is taken at its own place and time, and given to the nearest node."""
    shape, dimension = tuple(map(len, places)), len(places)
    position = np.stack([(x - at[0]) / (at[1] - at[0]) for x, at in zip(known.points.T, places)], 1)
    node = np.ravel_multi_index(tuple(np.rint(position).astype(int).T), shape, mode="clip")
    measured = known.directions()
    directions = measured @ axes.T  # (n, 3, d)
    sums = np.zeros((len(times), np.prod(shape), dimension, dimension + 1), np.float32)
    counts = np.zeros((*sums.shape[:2], 1, 1), np.float32)
    wider = even_places(flow.modes.size, min(tuning.KNOWN_STEP / flow.modes.cutoff, tuning.WIDEST_KNOWN_STEP), 2)
    within = np.stack([(x - at[0]) / (at[1] - at[0]) for x, at in zip(known.points.T, wider)], 1)
    moments = None if known.times is None else np.round(known.times, 1)
    for time in times if moments is None else np.unique(moments):
        rows = slice(None) if moments is None else moments == time
        found = interpolate(flow.on_grid(np.array([time]), wider)[:, 0].movedim(0, -1).cpu().numpy(), within[rows])
        miss = found @ axes - np.nan_to_num(known.velocity[rows])
        terms = directions[rows].swapaxes(1, 2) @ np.concatenate(
            [directions[rows], measured[rows] @ miss[..., None]], -1
        )
        nearest = np.abs(times - time).argmin()
        np.add.at(sums[nearest], node[rows], terms)
        np.add.at(counts[nearest], node[rows], 1)
    means = (tuning.KNOWN_WEIGHT * sums / np.maximum(counts, 1)).reshape(len(times), *shape, dimension, -1)
    return means[..., :-1], means[..., -1]
