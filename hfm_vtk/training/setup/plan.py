"""The stages of a fit. Each window of time is fitted, and then probed for how far it can be trusted."""

from __future__ import annotations

import math
from dataclasses import replace
from enum import Enum
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from ...core.errors import InputError
from ...data.snapshots import Snapshots
from ...model.model import Model
from ...model.window import Window
from ..assessment.diagnosis import has_dye, too_little_dye
from ..settings import Settings
from ..tuning import checks
from ..tuning import networks as tuning
from .neighbours import Change, bursts
from .sizing import Size, effort_of, size_for


class Role(Enum):
    """What a stage does. The value is its share of a window's budget."""

    FIT = tuning.FIT_SHARE
    FREED = tuning.FREED_SHARE  # goes on from the fit with the fluid set free, to see what the data prefers
    PERTURBED = tuning.PERTURBED_SHARE  # goes on from the fit under a perturbation, to see where it gives way


class Stage(NamedTuple):
    snapshots: range
    role: Role
    share: float  # of the whole budget
    size: Size
    start: Window | None = None  # of an earlier model


def plan_stages(
    snapshots: Snapshots, change: Change, settings: Settings, gpu: bool, start: Model | None
) -> list[Stage]:
    effort, renewal = effort_of(settings, gpu), change.snapshots_to_renewal
    weights = (tuning.FILE_BYTES - sum(array.nbytes for array in snapshots.region.to_arrays().values())) // 4
    if start:
        spans = _spans_of(start, snapshots)
    else:
        wanted = 1 if snapshots.steady else round(len(snapshots) / (tuning.RENEWALS * renewal))
        most = min(
            (settings.seconds or effort) / tuning.LEAST_EFFORT,
            len(snapshots) / tuning.LEAST_SNAPSHOTS,
            weights / tuning.LEAST_WEIGHTS,
        )
        each = min(wanted, int(most)) / len(snapshots)
        spans = [span for run in bursts(snapshots, change) for span in _split(run, max(1, round(each * len(run))))]
        spans = [span for span in spans if len(span) == len(snapshots) or _shows_dye(snapshots, span)]
        if not spans:
            raise too_little_dye()
    checkable = settings.viscosity is not None or (settings.diffusivity is not None and not snapshots.steady)
    roles = [role for role in Role if checkable or role is not Role.FREED]
    whole = len(spans) * sum(role.value for role in roles)

    most_weights = max(weights // len(spans), tuning.LEAST_WEIGHTS // 10)  # There may be very many bursts.
    noise, stages = 2 * change.most_noise / (change.across + 1e-300), []
    for k, span in enumerate(spans):
        size = size_for(effort / len(spans), len(span) / renewal, noise, gpu, most_weights)
        if snapshots.views:
            size = replace(size, samples=round(size.points * tuning.SAMPLES_A_POINT * tuning.RAY_SAMPLES))
        window = cast(Window, start.windows[k]) if start else None
        if window:
            dye, flow = (tuple(len(layer) for layer in window.networks[name][:-1]) for name in ("dye", "flow"))
            size = replace(size, dye=dye, flow=flow)
        for role in roles:
            gentle = role is Role.PERTURBED or (role is Role.FIT and window)
            stages.append(
                Stage(
                    span,
                    role,
                    role.value / whole,
                    replace(size, rate=size.rate / tuning.GENTLENESS) if gentle else size,
                    window,
                )
            )
    return stages


def _shows_dye(snapshots: Snapshots, span: range) -> bool:
    if not snapshots.has_scalar:
        return True
    steps = np.unique(np.linspace(span[0], span[-1], checks.DYE_CHECKS).round().astype(int)).tolist()
    drawn = (snapshots.samples.draw(k, min(int(snapshots.counts[k]), checks.DYE_CHECK_SAMPLES))[1] for k in steps)
    return has_dye(np.concatenate(list(drawn)), len(steps))


def _split(run: range, windows: int) -> list[range]:
    count = len(run)
    edges = np.linspace(0, count - 1, windows + 1).round().astype(int).tolist()
    reach = math.ceil(tuning.WINDOW_OVERLAP * count / windows)
    return [run[max(first - reach, 0) : last + reach + 1] for first, last in pairwise(edges)]


def require_same_cover(model: Model, snapshots: Snapshots) -> None:
    fitted = model.region.time_span, model.region.steady, model.dimension
    same = fitted == (snapshots.region.time_span, snapshots.steady, snapshots.dimension)
    bounds = model.region.bounds
    if not same or np.abs(bounds - snapshots.region.bounds).max() > 0.05 * np.ptp(bounds, axis=1).max():
        raise InputError("The --start model covers another region or time than the data. Give the data of its fit.")


def _spans_of(model: Model, snapshots: Snapshots) -> list[range]:
    require_same_cover(model, snapshots)
    ends = (np.abs(snapshots.times[:, None] - window.span).argmin(0).tolist() for window in model.windows)
    return [range(first, last + 1) for first, last in ends]
