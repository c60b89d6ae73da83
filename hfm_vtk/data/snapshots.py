"""Samples, with their domain and all else that is known of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from ..core.errors import InputError
from ..geometry.axis import Axis
from ..geometry.frame import Frame
from ..geometry.region import Region, Shape
from ..geometry.shapes.cut import CutShape
from .known import KnownVelocity
from .layout import Layout, Samples
from .missing import with_nan
from .sampled import Sampled
from .survey import check_values
from .times import as_seconds
from .views import View


class Snapshot(NamedTuple):
    """The samples at one time. Steps on the same points share one read-only `points` array."""

    time: float
    points: np.ndarray  # (n, 3)
    concentration: np.ndarray  # (n,)


@dataclass(frozen=True, eq=False, repr=False)
class Snapshots(Sequence[Snapshot]):
    """Snapshots in time order, with finite values. Make one with `hfm_vtk.read` or `Snapshots.from_arrays`."""

    samples: Sampled
    domain: Region | None = None  # where there is fluid, if that is not just where there are samples
    known: tuple[KnownVelocity, ...] = ()  # walls and measurements
    black_level: float | None = None  # for camera frames whose lighting is unknown, the value of no light at all
    steady: bool = False  # whether they show one flow that does not change
    has_scalar: bool = True  # if not, the data is the first of `known`, and the samples are its speed
    sources: tuple[Path, ...] = ()
    mesh_of: Callable[[int], Any] | None = None  # a step of the source
    from_camera: bool = False  # whether the samples are the pixels of frames
    views: tuple[View, ...] = ()  # if there are any they are the data, and the samples are a rough tomography
    axis: Axis | None = None  # about which the views are the same from all sides
    outline_of: Callable[[Any], Any] | None = None  # an image in the frames' plane, or for None their mask

    @classmethod
    def from_arrays(cls, times: Any, points: Any, concentration: Any, *, steady: bool = False) -> Snapshots:
        """From times (T,), points (n, 2 or 3) for all steps or one such array a step, and T arrays of n values.

        Masked values are left out. Durations and dates become seconds.
        """
        times = as_seconds(times)
        shared = _cloud(points) if len(points) == 0 or np.ndim(points[0]) < 2 else None
        if len(concentration) != len(times) or (shared is None and len(points) != len(times)):
            raise InputError(f"There are {len(times)} times. Give as many concentration arrays, and sets of points.")
        layouts: list[Layout] = []
        for step in range(len(times)):
            layout = shared or _cloud(points[step])
            repeated = step and (shared or np.array_equal(layout.points, layouts[-1].points))
            layouts.append(layouts[-1] if repeated else layout)

        def sample(step: int) -> Samples:
            values, count = np.asarray(with_nan(concentration[step]), float), len(layouts[step].points)
            if values.shape not in ((count,), (count, 1)):
                raise InputError(f"Step {step} has {count} points but values shaped {values.shape}. Give one a point.")
            return Samples(layouts[step], values.flatten(), float(times[step]))

        return cls(
            Sampled.of(sample, [f"step {step}" for step in range(len(times))], "the data", steady=steady), steady=steady
        )

    @property
    def times(self) -> np.ndarray:
        return self.samples.times

    @property
    def counts(self) -> np.ndarray:
        return self.samples.counts

    @property
    def array(self) -> str:
        return self.samples.array

    @property
    def frame(self) -> Frame:
        return self.samples.frame

    @property
    def dimension(self) -> int:
        return self.frame.dimension

    @cached_property
    def region(self) -> Region:
        """Where and when there is fluid."""
        region = self.domain or self.samples.extent
        return region.as_steady() if self.steady else region

    def __len__(self) -> int:
        return len(self.times)

    @overload
    def __getitem__(self, index: int) -> Snapshot: ...
    @overload
    def __getitem__(self, index: slice) -> list[Snapshot]: ...
    def __getitem__(self, index: int | slice) -> Snapshot | list[Snapshot]:
        if isinstance(index, slice):
            return [self[step] for step in range(len(self))[index]]
        return Snapshot(float(self.times[index]), *self.samples.at(index))

    def __repr__(self) -> str:
        return (
            f"<Snapshots of {self.array!r}: {len(self)} steps from {self.times[0]:g} to {self.times[-1]:g}, "
            f"{self.counts.sum():,} samples in {self.dimension}D>"
        )

    def in_stored_region(self, region: Region, known: Iterable[KnownVelocity]) -> Snapshots:
        """A packed region and its velocities follow their steps to the times that those have now."""
        stored, steps = region.to_arrays(), self.samples.steps
        if not np.array_equal(stored["times"], self.times) or steps != sorted(steps):
            region = Region.from_arrays(
                {**stored, "times": self.times, "shape_at_step": stored["shape_at_step"][steps]}
            )
        old = stored["times"][steps]
        if old.max() < stored["times"].max():  # A stride may end early.
            known = [part for own in known if len((part := own.between(-np.inf, old.max())).points)]
        retimed = tuple(own.retimed(old, self.times) for own in known)
        views = tuple(own.retimed(old, self.times) for own in self.views)
        return replace(self, domain=region, known=retimed, views=views, steady=self.steady or region.steady)

    def with_changing_dye(self) -> Snapshots:
        """Only the flow is steady, so the times matter."""
        if not self.samples.timed:
            raise InputError("The dye changes, so the speed depends on the time between snapshots. Give it as --dt.")
        return replace(self, domain=self.region, steady=False)

    def between(self, first: float, last: float) -> Snapshots:
        """The snapshots of a range of time, its ends included however they were rounded."""
        slack = 1e-3 * np.diff(self.times).min(initial=np.abs(self.times).max())
        kept = (first - slack <= self.times) & (self.times <= last + slack)
        name = f"The time range {first:.10g} to {last:.10g}"
        if not kept.any():
            raise self.region.outside_error(name)
        return self.only(kept, name)

    def only(self, kept: np.ndarray, name: str) -> Snapshots:
        """The snapshots for which `kept` is true, which messages call `name`."""
        return self._reduced(kept, self.samples, self.region.shapes, self.known, name)

    def within(self, cut: Shape, name: str) -> Snapshots:
        """The samples within a shape, which messages call `name`. Steps are still loaded when asked for."""
        samples = self.samples.within(cut)
        shapes = {shape: CutShape(shape, cut) for shape in dict.fromkeys(self.region.shapes)}
        cut_shapes = [shapes[shape] for shape in self.region.shapes]
        kept = np.array([count > 0 and shape.volume() > 0 for count, shape in zip(samples.counts, cut_shapes)])
        if not kept.any():
            raise self.region.outside_error(name)
        known = [own.take(cut.in_body(self.frame.local(own.points))) for own in self.known]
        return self._reduced(kept, samples, cut_shapes, known, name)

    def _reduced(
        self, kept: np.ndarray, samples: Sampled, shapes: Sequence[Shape], known: Iterable[KnownVelocity], name: str
    ) -> Snapshots:
        samples = samples.only(kept)
        check_values(samples.records, self.array, name, self.steady)
        region = Region(self.frame, samples.times, list(compress(shapes, kept)), self.region.steady)
        known = tuple(part for own in known if len((part := own.between(*region.time_span)).points))
        views = tuple(own.between(*region.time_span) for own in self.views)
        return replace(self, samples=samples, domain=region, known=known, views=views)

    def mesh(self, step: int) -> Any:
        """The input's own data set at a step; vertices or a grid where the input has no mesh."""
        if self.mesh_of is None:
            raise InputError("Snapshots made from arrays have no mesh. Use model.predict on their points.")
        return self.mesh_of(self.samples.steps[step])

    def outline(self, image: Any = None) -> Any:
        """The outline of the frames' mask, or of another image of their size, as a mesh of lines."""
        if self.outline_of is None:
            raise InputError(
                "A mask's outline needs the camera's frames, and this input has none. Give the wall as a mesh. "
                "For a packed file, give --mask and --wall mask to `pack`."
            )
        return self.outline_of(image)

    def describe(self) -> dict[str, Any]:
        """What was read, ready for JSON."""
        facts = {**self.samples.describe(), "known_velocities": sum(len(own.points) for own in self.known) or None}
        return facts | ({"views": len(self.views)} if self.views else {})


def _cloud(points: Any) -> Layout:
    points = np.asarray(with_nan(points), float)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError(f"The points are shaped {points.shape}. Give them as (n, 2) or (n, 3).")
    return Layout(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))
