"""The stages of a fit. Each window of time gets a short scout, and then the fit proper."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from ..model.window import Window
from .neighbours import Change
from .sizing import Size, effort_of, size_for

SCOUT_SHARE = 0.1
RENEWALS = 16  # how often the pattern of dye may change beyond recognition within one window
_OVERLAP = 0.06  # of a window, at each end
_LEAST_EFFORT, _LEAST_SNAPSHOTS = 10, 12  # for a window
_FILE_BYTES = 4_700_000
_LEAST_WEIGHTS = 25_000  # of a window


class Stage(NamedTuple):
    snapshots: range
    scouting: bool
    share: float  # of the whole budget
    size: Size
    start: Window | None = None


def plan_stages(
    snapshots: Snapshots, change: Change, settings: Settings, gpu: bool, start: Model | None
) -> list[Stage]:
    effort = effort_of(settings, gpu)
    weights = (_FILE_BYTES - sum(array.nbytes for array in snapshots.region.to_arrays().values())) // 4
    if start:
        spans = _spans_of(start, snapshots)
    else:
        most = min(effort / _LEAST_EFFORT, len(snapshots) / _LEAST_SNAPSHOTS, weights / _LEAST_WEIGHTS)
        spans = _split(len(snapshots), 1 if snapshots.steady else max(1, min(_windows(snapshots, change), int(most))))

    def stage(span: range, scouting: bool) -> Stage:
        share = (SCOUT_SHARE if scouting else 1 - SCOUT_SHARE) / len(spans)
        return Stage(span, scouting, share, size_for(effort * share, snapshots.dimension, gpu, weights // len(spans)))

    fits = [stage(span, False) for span in spans]
    if start:
        fits = [_going_on(fit, window) for fit, window in zip(fits, start.windows)]
    # All scouts first: bad data is then refused early, and a fit that is stopped covers the whole record.
    return [stage(span, True) for span in spans] + fits


def _windows(snapshots: Snapshots, change: Change) -> int:
    lags = [0, *change.by_lag]
    renewals = np.maximum.accumulate([0, *map(change.renewal, change.by_lag)])
    return round(len(snapshots) / (RENEWALS * float(np.interp(0.9, renewals, lags))))


def _split(count: int, windows: int) -> list[range]:
    edges = np.linspace(0, count - 1, windows + 1).round().astype(int).tolist()
    reach = math.ceil(_OVERLAP * count / windows)
    return [range(max(first - reach, 0), min(last + reach + 1, count)) for first, last in zip(edges, edges[1:])]


def _spans_of(model: Model, snapshots: Snapshots) -> list[range]:
    fitted = model.region.time_span, model.region.steady, model.dimension
    same = fitted == (snapshots.region.time_span, snapshots.steady, snapshots.dimension)
    bounds = model.region.bounds
    if not same or np.abs(bounds - snapshots.region.bounds).max() > 0.05 * np.ptp(bounds, axis=1).max():
        raise InputError("The --start model covers another region or time than the data. Give the data of its fit.")
    if model.windows[-1].span[1] < model.region.time_span[1]:
        raise InputError("The --start model does not reach the end of the record yet. Go on with --resume instead.")
    ends = (np.abs(snapshots.times[:, None] - window.span).argmin(0).tolist() for window in model.windows)
    return [range(first, last + 1) for first, last in ends]


def _going_on(stage: Stage, window: Window) -> Stage:
    dye, flow = (tuple(len(layer) for layer in window.networks[name][:-1]) for name in ("dye", "flow"))
    # At the full rate the networks would forget what they know.
    return stage._replace(size=replace(stage.size, dye=dye, flow=flow, rate=stage.size.rate / 3), start=window)
