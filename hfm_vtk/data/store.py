"""Loading steps on demand, within a bounded amount of memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .layout import Layout, Samples
from .missing import no_data_marks

CACHE_BYTES = 256 * 2**20
MOST_SAMPLES = 6_000_000  # that a fit draws from a series


class Coverage(NamedTuple):
    """The points of a layout that have a value. Steps that agree in both share one coverage."""

    layout: Layout
    kept: np.ndarray | None  # None for all
    points: np.ndarray

    def matches(self, layout: Layout, kept: np.ndarray | None) -> bool:
        if layout is not self.layout or (kept is None) != (self.kept is None):
            return False
        return kept is None or self.kept is None or np.array_equal(kept, self.kept)


class Loaded(NamedTuple):
    coverage: Coverage
    values: np.ndarray
    time: float | None

    def with_gaps(self) -> tuple[np.ndarray, np.ndarray]:
        """Points and values. Where gaps are fleeting, as saturated pixels are, they are NaN on points that stay."""
        layout, kept, points = self.coverage
        if kept is None or not layout.fixed_extent:
            return points, self.values
        return layout.points, self.on_layout()

    def on_layout(self) -> np.ndarray:
        kept = self.coverage.kept
        if kept is None:
            return self.values
        values = np.full(len(kept), np.nan, np.result_type(self.values, np.float32))
        values[kept] = self.values
        return values


class Store:
    """Keeps the steps that fit in the cache and reads the others again. It drops missing samples.

    The first steps stay for good: passes run through the whole series, so evicting old steps would never give a hit.
    Of the others it keeps what a fit will draw, which spares the fit a second pass through the files.
    """

    def __init__(self, sample: Callable[[int], Samples], steps: int) -> None:
        self._sample = sample
        self._excerpt_size = -(-MOST_SAMPLES // max(steps, 1))
        self._excerpts: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # all the points, and the values drawn
        self._room = CACHE_BYTES
        self._cached: dict[int, Loaded] = {}
        self._paid_for: set[int] = set()
        self._latest: Coverage | None = None
        self.dropped: dict[int, dict[str, int]] = {}  # for each step that was loaded, how many for each reason

    def __getitem__(self, step: int) -> Loaded:
        if step in self._cached:
            return self._cached[step]
        samples = self._sample(step)
        layout, values, time, _ = samples
        kept, self.dropped[step] = _usable(samples)
        if self._latest is None or not self._latest.matches(layout, kept):
            self._latest = Coverage(layout, kept, layout.points if kept is None else layout.points.compress(kept, 0))
            self._latest.points.flags.writeable = False
        loaded = Loaded(self._latest, values if kept is None else values[kept], time)
        self._keep(step, loaded)
        return loaded

    def draw(self, step: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """So many of a step's points and values at random, the same whatever is in memory."""
        if step in self._excerpts and count <= self._excerpt_size:
            points, values = self._excerpts[step]
            return points[self._rows(step, len(points), count)], values[:count]
        coverage, values, _ = self[step]
        rows = self._rows(step, len(values), count)
        return coverage.points[rows], values[rows]

    def _rows(self, step: int, among: int, count: int) -> np.ndarray:
        size = min(max(count, self._excerpt_size), among)
        return np.random.default_rng(step).choice(among, size, replace=False)[:count]

    def _keep(self, step: int, loaded: Loaded) -> None:
        layout, kept, points = loaded.coverage
        shared = {id(layout): layout.nbytes}
        if kept is not None:
            shared[id(kept)] = kept.nbytes + points.nbytes
        cost = loaded.values.nbytes + sum(size for key, size in shared.items() if key not in self._paid_for)
        if cost <= self._room:
            self._room -= cost
            self._paid_for.update(shared)
            self._cached[step] = loaded
        elif self._paid_for.issuperset(shared) and step not in self._excerpts:
            self._excerpts[step] = points, loaded.values[self._rows(step, len(points), self._excerpt_size)]


def _usable(samples: Samples) -> tuple[np.ndarray | None, dict[str, int]]:
    """Which samples to keep, or None for all; and how many are dropped for each reason."""
    kept = np.isfinite(samples.values)
    dropped = samples.layout.reasons(len(kept) - int(np.count_nonzero(kept)))
    found = [samples.flagged] if samples.flagged else []
    if (marks := no_data_marks(samples.values)) is not None:
        found.append((f"{samples.values[marks.argmax()]:g} stands for no data", marks))
    for why, where in found:
        dropped[why] = int(np.count_nonzero(kept & where))
        kept &= ~where
    return None if kept.all() else kept, dropped


class CutSteps:
    """The steps of a store, without the samples at points that `keeps` turns down."""

    def __init__(self, store: Store, keeps: Callable[[np.ndarray], np.ndarray]) -> None:
        self._store, self._keeps = store, keeps
        self._latest: tuple[np.ndarray, np.ndarray, Layout] | None = None

    def __call__(self, step: int) -> Samples:
        loaded = self._store[step]
        points, values = loaded.with_gaps()
        if self._latest is None or self._latest[0] is not points:
            kept = self._keeps(points)
            self._latest = points, kept, Layout(points[kept], loaded.coverage.layout.fixed_extent)
        _, kept, layout = self._latest
        return Samples(layout, values[kept], loaded.time)
