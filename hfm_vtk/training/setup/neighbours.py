"""What can be told from neighbouring samples alone, before any network is fitted."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...data.snapshots import Snapshots
from ...data.times import interval_ratios
from ..tuning import checks


class Finder:
    """Nearest samples. The search tree is kept for as long as the points stay the same."""

    def __init__(self) -> None:
        self._points: np.ndarray | None = None

    def nearest(self, points: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
        if points is not self._points:
            self._points, self._tree = points, cKDTree(points, balanced_tree=False, compact_nodes=False)
        return self._tree.query(places, range(1, min(count, len(points)) + 1))[1]


def hot_samples(points: np.ndarray, dye: np.ndarray, finder: Finder) -> np.ndarray:
    """The rows of lone spikes, such as hot or dead pixels: far outside the values of all their neighbours."""
    low, high = np.quantile(dye, [checks.SUSPECTS, 1 - checks.SUSPECTS])
    suspects = np.flatnonzero((dye < low) | (dye > high))
    if len(dye) < 100 or not len(suspects):
        return suspects[:0]
    around = np.sort(dye[finder.nearest(points, points[suspects], checks.HOT_NEIGHBOURS + 1)[:, 1:]], axis=1)
    # One neighbour at each end may be hot as well.
    least, most = around[:, 1], around[:, -2]
    excess = np.maximum(dye[suspects] - most, least - dye[suspects])
    return suspects[excess > 0.5 * (high - low) + 4 * (most - least)]


def noise_of(frames: np.ndarray) -> float:
    """A bound on the variance of the noise in pictures, from the part of each that is a chequerboard."""
    some = frames[:: len(frames) // 16 + 1]
    return checks.NOISE_IN_VIEWS * float(np.nanmean(np.diff(np.diff(some, axis=1), axis=2) ** 2)) / 4


class Change(NamedTuple):
    """Mean squared differences of the concentration."""

    nearby: float  # between neighbours at one time: noise, and a little of the pattern
    across: float  # between any two places at one time
    by_lag: dict[int, float]  # at one place, so many snapshots later
    overall: float  # at one place, between any two snapshots

    @property
    def most_noise(self) -> float:
        """A bound on the noise's variance, with room for the error of these estimates."""
        return checks.NOISE_IN_DIFFERENCE * min([self.nearby, *self.by_lag.values()])

    @property
    def goes_on(self) -> bool:
        """Whether the pattern changes at all, beyond its noise."""
        return self.overall - self.nearby > checks.LEAST_RENEWAL * self.across

    @property
    def jumps(self) -> bool:
        """Whether the dye moves by about the size of its features from one snapshot to the next."""
        return self.by_lag[1] - self.nearby > checks.LARGE_STEP * self.across

    @property
    def snapshots_to_renewal(self) -> float:
        """After how many snapshots the pattern has changed beyond recognition, or about all of them if it never has."""
        renewals = np.maximum.accumulate([0, *map(self.renewal, self.by_lag)])
        return max(float(np.interp(checks.RENEWED, renewals, [0, *self.by_lag])), 1)

    def renewal(self, lag: int) -> float:
        """0 while the pattern is as it was, and about 1 once it has nothing to do with it."""
        return max(self.by_lag[lag] - self.nearby, 0) / max(
            self.overall - self.nearby, checks.LEAST_RENEWAL * self.across, 1e-300
        )


def bursts(snapshots: Snapshots, change: Change) -> list[range]:
    """The runs of snapshots between pauses that the dye's pattern does not outlast. A lone snapshot is in none."""
    if snapshots.region.steady:
        return [range(len(snapshots))]
    pauses = interval_ratios(snapshots.times) > max(checks.LEAST_PAUSE, change.snapshots_to_renewal)
    edges = [0, *(np.flatnonzero(pauses) + 1).tolist(), len(snapshots)]
    return [range(first, end) for first, end in pairwise(edges) if end - first > 1]


def measure_change(snapshots: Snapshots) -> Change:
    rng, finder, count = np.random.default_rng(0), Finder(), len(snapshots)
    first = snapshots[count // 2].points
    places = first[rng.integers(len(first), size=checks.CHANGE_PROBES)]
    lags = [lag for lag in 2 ** np.arange(16) if lag < count]
    # Runs of 1, 2, 4... steps from a few starts give every lag from few snapshots.
    starts = np.unique(np.linspace(0, (count - 1) // 2, checks.LAG_STARTS).astype(int))
    steps = sorted({int(start + lag) for start in starts for lag in [0, *lags] if start + lag < count})
    values, nearby, searched = {}, [], (first[:0], first[:0])
    for step in steps:
        _, points, dye = snapshots[step]
        if points is not searched[0]:
            rows = rng.choice(len(points), min(len(points), checks.MOST_TREE_POINTS), replace=False)
            searched = points, rows[finder.nearest(points[rows], places, 2)]
        pair = dye[searched[1]]
        values[step] = pair[:, 0]
        nearby.append(pair[:, 0] - pair[:, -1])
    table = np.array(list(values.values()))
    low, high = np.quantile(table, [checks.SUSPECTS, 1 - checks.SUSPECTS])

    def power(differences: np.ndarray | list[np.ndarray]) -> float:
        return float(np.square(np.clip(differences, low - high, high - low)).mean())

    by_lag = {int(lag): power([values[s + lag] - values[s] for s in starts if s + lag < count]) for lag in lags}
    far = [values[b] - values[a] for a in starts for b in steps if b - a >= max(1, count // 4)]
    return Change(power(nearby), power(table - np.roll(table, 1, 1)), by_lag, power(far) if far else 0.0)
