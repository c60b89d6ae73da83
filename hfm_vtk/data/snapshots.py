"""A series of concentration samples, checked once and loaded a step at a time."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from ..core.errors import InputError
from ..geometry.region import Region, Shape
from ..geometry.shapes.cut import CutShape
from .known import KnownVelocity
from .layout import Layout, Samples
from .names import ArrayChoice
from .store import CutSteps, Store
from .survey import Record, check_values, distinct_extents, find_frame, survey
from .times import Clock


class Snapshot(NamedTuple):
    """The samples at one time. Steps on the same points share one read-only `points` array."""

    time: float
    points: np.ndarray  # (n, 3)
    concentration: np.ndarray  # (n,)


class Snapshots(Sequence[Snapshot]):
    """Snapshots in time order, with finite values. Make one with `hfm_vtk.read` or `Snapshots.from_arrays`."""

    known: tuple[KnownVelocity, ...]  # walls and measurements
    black_level: float | None = None  # for camera frames whose lighting is unknown, the value of no light at all
    steady: bool  # whether they show one flow that does not change

    def __init__(
        self,
        sample: Callable[[int], Samples],
        labels: Sequence[str],
        *,
        name: str,
        choice: ArrayChoice | None = None,
        clock: Clock | None = None,
        sources: Iterable[Path] = (),
        mesh: Callable[[int], Any] | None = None,
        region: Region | None = None,
        known: Iterable[KnownVelocity] = (),
        steady: bool = False,
    ) -> None:
        """Read and check the steps `sample(0)`, `sample(1)`..., which `labels` name in messages."""
        self._store = store = Store(sample, len(labels))
        self._mesh = mesh
        self.sources, self.known = tuple(sources), tuple(known)
        self.steady = steady or (region is not None and region.steady)
        records = survey(store, range(len(labels)))
        self.array = (choice and choice.name) or "concentration"
        check_values(records, self.array, name, self.steady)
        clock, stored_times = clock or Clock(), [record.time for record in records]
        self.timed = clock.dt is not None or None not in stored_times
        if self.steady and not self.timed:
            clock = Clock(1.0, clock.t0)
        order, times = clock.schedule(stored_times, labels, self._identical)
        filled = [records[step].samples > 0 for step in order]
        self._steps = [step for step, has_data in zip(order, filled) if has_data]
        self._records = [records[step] for step in self._steps]
        check_values(self._records, self.array, name, self.steady)
        self.times = times[filled]
        self.counts = np.array([record.samples for record in self._records])
        self.frame = find_frame(self._records, name) if region is None else region.frame
        self.dimension = self.frame.dimension
        if region is not None:
            # A stored region follows its steps to the times that they have now.
            stored = region.to_arrays()
            moved = {"times": self.times, "shape_at_step": stored["shape_at_step"][self._steps]}
            self.region = (
                region
                if np.array_equal(stored["times"], self.times) and order == sorted(order)
                else Region.from_arrays({**stored, **moved})
            )
            self.region = self.region.as_steady() if self.steady else self.region
            self.known = tuple(own.retimed(stored["times"][self._steps], self.times) for own in self.known)

    @classmethod
    def from_arrays(cls, times: Any, points: Any, concentration: Any, *, steady: bool = False) -> Snapshots:
        """From times (T,), points (n, 2 or 3) for all steps or one such array a step, and T arrays of n values."""
        shared = _cloud(points) if len(points) == 0 or np.ndim(points[0]) < 2 else None
        if len(concentration) != len(times) or (shared is None and len(points) != len(times)):
            raise InputError(f"There are {len(times)} times. Give as many concentration arrays, and sets of points.")
        layouts: list[Layout] = []
        for step in range(len(times)):
            layout = shared or _cloud(points[step])
            repeated = step and (shared or np.array_equal(layout.points, layouts[-1].points))
            layouts.append(layouts[-1] if repeated else layout)

        def sample(step: int) -> Samples:
            values, count = np.asarray(concentration[step], float), len(layouts[step].points)
            if values.shape not in ((count,), (count, 1)):
                raise InputError(f"Step {step} has {count} points but values shaped {values.shape}. Give one a point.")
            return Samples(layouts[step], values.flatten(), float(times[step]))

        return cls(sample, [f"step {step}" for step in range(len(times))], name="the data", steady=steady)

    def __len__(self) -> int:
        return len(self._steps)

    @overload
    def __getitem__(self, index: int) -> Snapshot: ...
    @overload
    def __getitem__(self, index: slice) -> list[Snapshot]: ...
    def __getitem__(self, index: int | slice) -> Snapshot | list[Snapshot]:
        if isinstance(index, slice):
            return [self[step] for step in range(len(self))[index]]
        coverage, values, _ = self._store[self._steps[index]]
        if len(values) != self.counts[index]:
            raise InputError(f"The snapshot at time {self.times[index]:g} has changed since it was read. Start again.")
        return Snapshot(float(self.times[index]), coverage.points, values.astype(float))

    def draw(self, index: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The points and values of so many of a step's samples, at random but the same each time."""
        points, values = self._store.draw(self._steps[index], count)
        return points, values.astype(float)

    def with_gaps(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """A step's points and values, with NaN at saturated pixels, so that a camera's frames share their points."""
        return self._store[self._steps[index]].with_gaps()

    def __repr__(self) -> str:
        return (
            f"<Snapshots of {self.array!r}: {len(self)} steps from {self.times[0]:g} to {self.times[-1]:g}, "
            f"{self.counts.sum():,} samples in {self.dimension}D>"
        )

    @cached_property
    def region(self) -> Region:
        """Where and when there is data."""
        shapes: dict[int, Shape] = {}
        for step, record in zip(self._steps, self._records):
            if id(record.extent) not in shapes:
                layout, kept, _ = self._store[step].coverage
                shapes[id(record.extent)] = layout.shape(self.frame, kept)
        return Region(self.frame, self.times, [shapes[id(record.extent)] for record in self._records], self.steady)

    def with_changing_dye(self) -> Snapshots:
        """Only the flow is steady, so the times matter."""
        if not self.timed:
            raise InputError("The dye changes, so the speed depends on the time between snapshots. Give it as --dt.")
        result = copy.copy(self)
        result.steady = False
        return result

    def between(self, first: float, last: float) -> Snapshots:
        """The snapshots of a range of time, its ends included however they were rounded."""
        slack = 1e-3 * np.diff(self.times).min(initial=np.abs(self.times).max())
        kept = (first - slack <= self.times) & (self.times <= last + slack)
        name = f"The time range {first:.10g} to {last:.10g}"
        if not kept.any():
            raise self.region.outside_error(name)
        return self._reduced(kept, self._records, self.region.shapes, self.known, name)

    def within(self, cut: Shape, name: str) -> Snapshots:
        """The samples within a shape, which messages call `name`. Steps are still loaded when asked for."""
        store = Store(CutSteps(self._store, lambda points: cut.in_body(self.frame.local(points))), len(self))
        records = survey(store, self._steps)
        shapes = {shape: CutShape(shape, cut) for shape in dict.fromkeys(self.region.shapes)}
        cut_shapes = [shapes[shape] for shape in self.region.shapes]
        kept = np.array([record.samples > 0 and shape.volume() > 0 for record, shape in zip(records, cut_shapes)])
        if not kept.any():
            raise self.region.outside_error(name)
        known = [own.take(cut.in_body(self.frame.local(own.points))) for own in self.known]
        result = self._reduced(kept, records, cut_shapes, known, name)
        result._store = store
        return result

    def _reduced(
        self,
        kept: np.ndarray,
        records: list[Record],
        shapes: Sequence[Shape],
        known: Iterable[KnownVelocity],
        name: str,
    ) -> Snapshots:
        result = copy.copy(self)
        result._steps, result._records = list(compress(self._steps, kept)), list(compress(records, kept))
        check_values(result._records, self.array, name, self.steady)
        result.times, result.counts = self.times[kept], np.array([record.samples for record in result._records])
        result.region = Region(self.frame, result.times, list(compress(shapes, kept)), self.steady)
        result.known = tuple(part for own in known if len((part := own.between(*result.region.time_span)).points))
        return result

    def mesh(self, step: int) -> Any:
        """The input's own data set at a step; vertices or a grid where the input has no mesh."""
        if self._mesh is None:
            raise InputError("Snapshots made from arrays have no mesh. Use model.predict on their points.")
        return self._mesh(self._steps[step])

    def describe(self) -> dict[str, Any]:
        """What was read, ready for JSON."""
        records, intervals = self._records, np.diff(self.times)
        bounds = np.array([extent.bounds for extent in distinct_extents(records)])
        mean = np.average([record.mean for record in records], weights=self.counts)
        variance = np.average([record.variance + (record.mean - mean) ** 2 for record in records], weights=self.counts)
        plane = None
        if self.dimension == 2:
            plane = {"origin": self.frame.origin.tolist(), "normal": (np.cross(*self.frame.axes) + 0.0).tolist()}
        return {
            "array": self.array,
            "snapshots": len(self),
            "dimension": self.dimension,
            "plane": plane,
            "samples": int(self.counts.sum()),
            "bounds": np.stack([bounds[..., 0].min(0), bounds[..., 1].max(0)], axis=1).tolist(),
            "time_range": self.times[[0, -1]].tolist(),
            "time_step": float(np.median(intervals)) if len(intervals) else None,
            "time_step_range": [float(intervals.min()), float(intervals.max())] if len(intervals) else None,
            "concentration_mean": float(mean),
            "concentration_std": float(np.sqrt(variance)),
            "concentration_range": [min(r.lowest for r in records), max(r.highest for r in records)],
            "known_velocities": sum(len(own.points) for own in self.known) or None,
        }

    def _identical(self, first: int, second: int) -> bool:
        a, b = self._store[first], self._store[second]
        return np.array_equal(a.values, b.values) and np.array_equal(a.coverage.points, b.coverage.points)


def _cloud(points: Any) -> Layout:
    points = np.asarray(points, float)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError(f"The points are shaped {points.shape}. Give them as (n, 2) or (n, 3).")
    return Layout(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))
