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
from .velocities import measurements, read_velocities

_MOST_OUTLINE_POINTS = 200_000


class _WholeField:
    """All the places where a vector was looked for, at any time. Those that have none are gaps, and are filled."""

    def __init__(self, steps: Sequence[Step], array: str | None) -> None:
        first = steps[0].load()
        places = [self.points(step, array) for step in steps[:: -(-len(steps) // 100)]]
        if isinstance(first, Cloud) and all(np.array_equal(own, places[0]) for own in places):
            self.layout = first.layout
        else:
            points = np.unique(np.concatenate(places), axis=0)
            self.layout = Layout(np.random.default_rng(0).permutation(points)[:_MOST_OUTLINE_POINTS])
        self._shape: Shape | None = None

    @staticmethod
    def points(step: Step, array: str | None) -> np.ndarray:
        return np.concatenate([points for points, _, _ in measurements(step, array)])

    def shape(self, frame: Frame) -> Shape:
        self._shape = self._shape or self.layout.shape(frame, None)
        return self._shape


class _Vectors(Layout):
    def __init__(self, points: np.ndarray, field: _WholeField) -> None:
        super().__init__(points, fixed_extent=True)
        self._field = field

    def shape(self, frame: Frame, kept: np.ndarray | None) -> Shape:
        return self._field.shape(frame)


def read_velocity_alone(series: Series, label: str, array: str | None, clock: Clock, steady: bool) -> Snapshots:
    field = _WholeField(series.steps, array)
    layouts: list[Layout] = []

    def speeds(index: int) -> Samples:
        parts, times, velocities = zip(*measurements(series.steps[index], array))
        points, velocity = np.concatenate(parts), np.concatenate(velocities)
        if not layouts or not np.array_equal(layouts[0].points, points):
            layouts[:] = [_Vectors(points, field)]
        speed = np.linalg.norm(np.where(np.isfinite(velocity), velocity, 0), axis=1)
        return Samples(layouts[0], np.where(np.isfinite(velocity).any(1), speed, np.nan), times[0])

    samples = Sampled.of(speeds, [step.label for step in series.steps], label, ArrayChoice("speed"), clock, steady)
    snapshots = Snapshots(samples, steady=steady, has_scalar=False, mesh_of=partial(_mesh, series.steps))
    steps = [series.steps[step]._replace(time=time) for step, time in zip(samples.steps, samples.times.tolist())]
    known = read_velocities(series._replace(steps=steps), label, array, samples.extent)
    if not np.isfinite(known.velocity).any(0)[samples.frame.axes.any(0)].all():
        raise InputError(f"{label} lacks a component, and there is no dye to make up for it. Name them u, v and w.")
    return replace(snapshots, known=(known,), sources=tuple(series.sources))


def _mesh(steps: Sequence[Step], index: int) -> Any:
    from .pyvista_mesh import as_pyvista

    return as_pyvista(steps[index].load())
