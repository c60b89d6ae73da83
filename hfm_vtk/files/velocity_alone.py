"""Measured velocities with no dye, as snapshots. Their scalar is the speed, which says where and when there is data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..data.cloud import Cloud
from ..data.layout import Layout, Samples
from ..data.names import ArrayChoice
from ..data.sampled import Sampled
from ..data.snapshots import Snapshots
from ..data.times import Clock
from ..geometry.frame import Frame
from ..geometry.shapes.shape import Shape
from .readers import Series, Step
from .velocities import Measurements, known_velocity, measurements, share_of

_MOST_OUTLINE_STEPS, _MOST_OUTLINE_POINTS = 100, 200_000


class _WholeField:
    """All the places where a vector was looked for, at any time. Those that have none are gaps, and are filled."""

    def __init__(self) -> None:
        self._places: list[Layout] = []
        self._shape: Shape | None = None

    def add(self, places: Layout) -> None:
        if not self._places or not np.array_equal(self._places[-1].points, places.points):
            self._places.append(places)

    def _together(self) -> Layout:
        if len(self._places) == 1:
            return self._places[0]
        points = np.unique(np.concatenate([own.points for own in self._places]), axis=0)
        return Layout(np.random.default_rng(0).permutation(points)[:_MOST_OUTLINE_POINTS])

    def shape(self, frame: Frame) -> Shape:
        if self._shape is None:
            self._shape, self._places = self._together().shape(frame, None), []
        return self._shape


class _Vectors(Layout):
    def __init__(self, points: np.ndarray, field: _WholeField) -> None:
        super().__init__(points, fixed_extent=True)
        self._field = field

    def shape(self, frame: Frame, kept: np.ndarray | None) -> Shape:
        return self._field.shape(frame)


class _Speeds:
    """Gives each step as samples. The first pass also notes the places and the vectors, so that one pass is enough."""

    def __init__(self, steps: Sequence[Step], array: str | None) -> None:
        self._steps, self._array, self._field = steps, array, _WholeField()
        self._layout: Layout | None = None
        self._rng, self._unseen = np.random.default_rng(0), set(range(len(steps)))
        self.noted: dict[int, Measurements] = {}

    def __call__(self, index: int) -> Samples:
        data, count = self._steps[index].load(), len(self._steps)
        parts, times, velocities = zip(*measurements(data, self._steps[index], self._array))
        points, velocity = np.concatenate(parts), np.concatenate(velocities)
        if self._layout is None or not np.array_equal(self._layout.points, points):
            self._layout = _Vectors(points, self._field)
        finite = np.isfinite(velocity)
        measured = finite.any(1)
        if index in self._unseen:
            self._unseen.remove(index)
            rows = share_of(measured, count, self._rng)
            self.noted[index] = Measurements(points[rows], times[0], velocity[rows])
            if index % -(-count // _MOST_OUTLINE_STEPS) == 0:
                self._field.add(data.layout if isinstance(data, Cloud) else Layout(self._layout.points))
        speed = np.linalg.norm(np.where(finite, velocity, 0), axis=1)
        return Samples(self._layout, np.where(measured, speed, np.nan), times[0])


def read_velocity_alone(series: Series, label: str, array: str | None, clock: Clock, steady: bool) -> Snapshots:
    speeds = _Speeds(series.steps, array)
    labels, stated = [step.label for step in series.steps], [step.time for step in series.steps]
    samples = Sampled.of(speeds, labels, label, ArrayChoice("speed"), clock, steady, stated=stated)
    samples = samples.leaving_out(series.left_out, series.sources, series.is_medical)
    snapshots = Snapshots(samples, steady=steady, has_scalar=False, mesh_of=partial(_mesh, series.steps))
    found = (speeds.noted.pop(step)._replace(time=time) for step, time in zip(samples.steps, samples.times.tolist()))
    known = known_velocity(found, len(samples.steps), label, samples.extent)
    if not np.isfinite(known.velocity).any(0)[samples.frame.axes.any(0)].all():
        raise InputError(f"{label} lacks a component, and there is no dye to make up for it. Name them u, v and w.")
    return replace(snapshots, known=(known,), sources=tuple(series.sources))


def _mesh(steps: Sequence[Step], index: int) -> Any:
    from .pyvista_mesh import as_pyvista

    return as_pyvista(steps[index].load())
