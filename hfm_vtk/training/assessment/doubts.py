"""Warnings for a finished model that passes, but should be used with care."""

from __future__ import annotations

import numpy as np

from ...data.snapshots import Snapshots
from ...model.causes import likeliest_cause
from ...model.model import Model
from ..tuning import checks
from .diagnosis import poorly_explained


def doubts(model: Model, snapshots: Snapshots) -> list[str]:
    record = model.record
    if model.verdict.failure:
        return []
    sentences = [
        "{} This holds from time {:.10g} to {:.10g}, which is not valid.".format(part["cause"], *part["span"])
        for part in record["undetermined"]
    ]
    cause = likeliest_cause(model)
    cause = "" if cause in record["warnings"] else f" {cause}"
    if poorly_explained(record["residuals"]):
        sentences.append(f"The equations explain the {'dye' if snapshots.has_scalar else 'velocities'} poorly.{cause}")
    elif record["expected_error"] > checks.POOR_ERROR:
        sentences.append(f"The velocity is very uncertain; velocity_uncertainty shows where.{cause}")
    return sentences + _second_answer(model, snapshots)


def _second_answer(model: Model, snapshots: Snapshots) -> list[str]:
    """A pattern that repeats along the flow looks the same if it moves by a whole spacing more or less each time."""
    intervals = np.diff(snapshots.times)
    measured = any(own.normals is None and np.any(own.velocity) for own in snapshots.known)
    if snapshots.steady or measured or not snapshots.has_scalar or np.ptp(intervals) > checks.UNEVEN * intervals.min():
        return []
    time = float(snapshots.times[len(snapshots) // 2])
    points = model.region.quadrature(time)[: checks.REPEAT_PLACES]
    drift = model.evaluate(points, time, ["velocity"])["velocity"].mean(0)
    speed, interval = float(np.linalg.norm(drift)), float(intervals.mean())
    spacing = _spacing(model, points, time, drift / speed) if speed > checks.DRIFTING * model.record["speed"] else None
    if spacing is None or speed * interval < checks.LEAST_ALIAS * spacing:
        return []
    return [
        f"The dye repeats every {spacing:.3g} along the flow, so a speed of {abs(spacing / interval - speed):.3g} the "
        f"other way fits as well as the {speed:.3g} that was found. If the flow seems to run backwards, record more "
        "often, or feed the dye at uneven intervals."
    ]


def _spacing(model: Model, points: np.ndarray, time: float, direction: np.ndarray) -> float | None:
    """The least shift in this direction after which the dye has been unlike itself and is alike again."""
    shifts = np.linspace(0, checks.LONGEST_REPEAT * np.ptp(points @ direction), checks.REPEAT_SHIFTS)
    moved = (points + shifts[:, None, None] * direction).reshape(-1, 3)
    inside = model.region.contains(moved, time)
    dye = np.full(len(moved), np.nan)
    dye[inside] = model.evaluate(moved[inside], time, ["concentration"])["concentration"]
    table = np.ma.masked_invalid(dye.reshape(len(shifts), -1))
    unlike = (((table - table[0]) ** 2).mean(1) / (2 * table[0].var())).filled(np.inf)
    repeats = np.flatnonzero((np.maximum.accumulate(unlike) > checks.UNLIKE) & (unlike < checks.ALIKE))
    if not len(repeats):
        return None
    first = repeats[repeats < 1.5 * repeats[0]]
    return float(shifts[first[unlike[first].argmin()]])
