"""The samples alone: steps in time order, checked once and loaded when they are asked for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..geometry.frame import Frame
from ..geometry.region import Region, Shape
from .layout import Layout, Samples
from .missing import items_left_out, samples_left_out, unnamed
from .names import ArrayChoice
from .store import CutSteps, Store
from .survey import Record, check_values, distinct_extents, find_frame, survey
from .times import Clock


@dataclass(frozen=True, eq=False)
class Sampled:
    store: Store
    steps: list[int]  # their numbers in the source
    records: list[Record]
    times: np.ndarray
    timed: bool  # False if the times only count the steps
    array: str
    frame: Frame
    left_out: tuple[str, ...] = ()  # files, steps and shares of the samples, each with its reason

    @classmethod
    def of(
        cls,
        sample: Callable[[int], Samples],
        labels: Sequence[str],
        name: str,
        choice: ArrayChoice | None = None,
        clock: Clock = Clock(),  # noqa: B008 (it is frozen)
        steady: bool = False,
        frame: Frame | None = None,
        stated: Sequence[float | None] | None = None,
    ) -> Sampled:
        """Read and check the steps `sample(0)`, `sample(1)`..., which `labels` name in messages.

        `stated` are their times as far as they are known without loading, for the clock's stride.
        """
        chosen = clock.chosen(stated or [None] * len(labels))
        if len(chosen) < min(2, len(labels)) and not steady:
            raise InputError(f"A stride of {clock.stride} leaves one of {len(labels)} snapshots. Give a smaller one.")
        store, labels = Store(sample, len(chosen)), [labels[step] for step in chosen]
        records = survey(store, chosen)
        array, stored = (choice and choice.name) or "concentration", [record.time for record in records]
        check_values(records, array, name, steady)
        timed = clock.dt is not None or None not in stored

        def identical(first: int, second: int) -> bool:
            a, b = store[chosen[first]], store[chosen[second]]
            return np.array_equal(a.values, b.values) and np.array_equal(a.coverage.points, b.coverage.points)

        order, times = (replace(clock, dt=1.0) if steady and not timed else clock).schedule(stored, labels, identical)
        filled = [records[step].samples > 0 for step in order]
        steps = [chosen[step] for step in compress(order, filled)]
        left_out = (
            *items_left_out([labels[step] for step in sorted(set(range(len(labels))) - set(order))], "written twice"),
            *items_left_out([labels[step] for step in order if not records[step].samples], "without any value"),
            *samples_left_out(
                (store.dropped[chosen[step]] for step in order), sum(records[step].samples for step in order)
            ),
        )
        records = [records[step] for step in compress(order, filled)]
        check_values(records, array, name, steady)
        return cls(store, steps, records, times[filled], timed, array, frame or find_frame(records, name), left_out)

    def leaving_out(self, phrases: Sequence[str], sources: Sequence[Path], private: bool) -> Sampled:
        """With further phrases, and without the sources' folder: it may be a patient's name, and a model keeps them.

        The files of a `private` series may be named after the patient too.
        """
        if private:
            return replace(self, left_out=tuple(map(unnamed, (*phrases, *self.left_out))))
        parents = [file.parent.parts for file in sources]
        folder = Path(*(own[0] for own in takewhile(lambda own: len(set(own)) == 1, zip(*parents))))
        prefix = f"{folder}{os.sep}" if folder.name else ""
        return replace(self, left_out=tuple(phrase.replace(prefix, "") for phrase in (*phrases, *self.left_out)))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.array([record.samples for record in self.records])

    @cached_property
    def extent(self) -> Region:
        """Where and when there are samples."""
        shapes: dict[int, Shape] = {}
        for step, record in zip(self.steps, self.records):
            if id(record.extent) not in shapes:
                layout, kept, _ = self.store[step].coverage
                shapes[id(record.extent)] = layout.shape(self.frame, kept)
        return Region(self.frame, self.times, [shapes[id(record.extent)] for record in self.records])

    def at(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        coverage, values, _ = self.store[self.steps[index]]
        if len(values) != self.counts[index]:
            raise InputError(f"The snapshot at time {self.times[index]:g} has changed since it was read. Start again.")
        return coverage.points, values.astype(float)

    def draw(self, index: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The points and values of so many of a step's samples, at random but the same each time."""
        points, values = self.store.draw(self.steps[index], count)
        return points, values.astype(float)

    def with_gaps(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """A step's points and values, with NaN at saturated pixels, so that a camera's frames share their points."""
        return self.store[self.steps[index]].with_gaps()

    def layout(self, index: int) -> Any:
        return self.store[self.steps[index]].coverage.layout

    def on_layout(self, index: int) -> np.ndarray:
        """A step's value at each point of its layout, or NaN."""
        return self.store[self.steps[index]].on_layout()

    def only(self, kept: np.ndarray) -> Sampled:
        steps, records = list(compress(self.steps, kept)), list(compress(self.records, kept))
        return replace(self, steps=steps, records=records, times=self.times[kept])

    def mapped(self, change: Callable[[int, np.ndarray, np.ndarray], np.ndarray]) -> Sampled:
        """With the values that `change(index, points, values)` gives. NaN leaves a gap on points that stay."""
        index_of = {step: index for index, step in enumerate(self.steps)}
        layouts: dict[int, tuple[Layout, Layout]] = {}

        def sample(step: int) -> Samples:
            loaded = self.store[step]
            own = loaded.coverage.layout
            if id(own) not in layouts:
                layouts.clear()
                layouts[id(own)] = Layout(own.points, fixed_extent=True), own
            return Samples(layouts[id(own)][0], change(index_of[step], own.points, loaded.on_layout()), loaded.time)

        store = Store(sample, len(self.steps))
        return replace(self, store=store, records=survey(store, self.steps))

    def within(self, cut: Shape) -> Sampled:
        store = Store(CutSteps(self.store, lambda points: cut.in_body(self.frame.local(points))), len(self.steps))
        return replace(self, store=store, records=survey(store, self.steps))

    def describe(self) -> dict[str, Any]:
        records, intervals = self.records, np.diff(self.times)
        bounds = np.array([extent.bounds for extent in distinct_extents(records)])
        mean = np.average([record.mean for record in records], weights=self.counts)
        variance = np.average([record.variance + (record.mean - mean) ** 2 for record in records], weights=self.counts)
        plane = None
        if self.frame.dimension == 2:
            plane = {"origin": self.frame.origin.tolist(), "normal": (np.cross(*self.frame.axes) + 0.0).tolist()}
        return {
            "array": self.array,
            "snapshots": len(records),
            "dimension": self.frame.dimension,
            "plane": plane,
            "samples": int(self.counts.sum()),
            "bounds": np.stack([bounds[..., 0].min(0), bounds[..., 1].max(0)], axis=1).tolist(),
            "time_range": self.times[[0, -1]].tolist(),
            "time_step": float(np.median(intervals)) if len(intervals) else None,
            "time_step_range": [float(intervals.min()), float(intervals.max())] if len(intervals) else None,
            "concentration_mean": float(mean),
            "concentration_std": float(np.sqrt(variance)),
            "concentration_range": [min(r.lowest for r in records), max(r.highest for r in records)],
            "left_out": list(self.left_out) or None,
        }
