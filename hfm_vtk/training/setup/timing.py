"""Finds a first or last snapshot that was not taken when it says.

A solver's first step often advances the dye by less than its length. In the middle of a record the networks smooth such
a slip over, but at an end they would bend the flow to follow it.
"""

from __future__ import annotations

import numpy as np

from ...data.snapshots import Snapshots
from ..tuning import checks


def true_times(snapshots: Snapshots) -> np.ndarray:
    """The snapshots' times, with either end moved where its neighbours leave no doubt."""
    times = snapshots.times.copy()
    if len(times) >= 2 * checks.FORETELLERS and not snapshots.steady:
        inward = np.arange(checks.FORETELLERS + 2)
        for steps in (inward, len(times) - 1 - inward):
            times[steps[0]] += _slip_at_end(snapshots, steps) * (times[steps[1]] - times[steps[0]])
    return times


def _slip_at_end(snapshots: Snapshots, steps: np.ndarray) -> float:
    points, dyes = snapshots[steps[0]].points, []
    for step in steps:
        snapshot = snapshots[step]
        if snapshot.points is not points:
            return 0
        dyes.append(snapshot.concentration[:: len(points) // checks.MOST_SLIP_POINTS + 1].copy())
    times = snapshots.times[steps]
    (slip, match), (usual, _) = (_slip(times[k:], np.array(dyes[k:])) for k in (0, 1))
    return (
        slip
        if match > checks.LEAST_MATCH and max(4 * abs(usual), checks.LEAST_SLIP) < abs(slip) < checks.MOST_SLIP
        else 0
    )


def _slip(times: np.ndarray, dyes: np.ndarray) -> tuple[float, float]:
    """How far the first snapshot is ahead of what the next ones foretell, and how well that explains the difference."""
    known = slice(1, checks.FORETELLERS + 1)
    foretold = (
        np.linalg.inv(np.vander((times[known] - times[0]) / (times[checks.FORETELLERS] - times[0])))[-1] @ dyes[known]
    )
    excess, change = dyes[0] - foretold, dyes[1] - foretold
    overlap = float(excess @ change)
    return overlap / (change @ change + 1e-300), abs(overlap) / np.sqrt((excess @ excess) * (change @ change) + 1e-300)
