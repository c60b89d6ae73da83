"""The pipeline's data as `Snapshots`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ....core.errors import InputError
from ....data.layout import Samples
from ....data.names import ArrayChoice
from ....data.sampled import Sampled
from ....data.snapshots import Snapshots
from ....data.times import Clock
from ....files.conditions import with_conditions
from ....files.readers import Series, Step
from ....files.reading import read
from ....files.velocity_alone import read_velocity_alone
from ....meshes.samples import MeshSampler
from ....meshes.sampling import leaves, shallow_copy
from .snapshot_reader import SnapshotReader
from .upstream import Upstream

SNAPSHOTS, WALL = 0, 1  # the input ports


class Selection(NamedTuple):
    """What to take from the pipeline."""

    array: str | None
    at_points: bool  # where the cells have an array of that name too
    times: Sequence[float]  # the input's own
    dt: float | None
    steady: bool
    slip: bool
    velocity_array: str | None  # if measured velocities stand alone


class _WallSeries(Sequence[Any]):
    """The wall's input at each of its times."""

    def __init__(self, upstream: Upstream, selection: Selection) -> None:
        self._upstream, self._stored = upstream, upstream.times(WALL)
        self.times = self._stored or None
        # Time Step retimes the snapshots, so a wall that is numbered or timed as they are has to go with them.
        if selection.dt and selection.times and self._stored[: len(selection.times)] == list(selection.times):
            self.times = [selection.dt * step for step in range(len(self._stored))]

    def __len__(self) -> int:
        return len(self.times) if self.times else 1

    def __getitem__(self, step: Any) -> Any:
        if step >= len(self):
            raise IndexError(step)
        return self._upstream.whole(WALL, self._stored[step] if self._stored else None)


def collect(upstream: Upstream, selection: Selection) -> Snapshots:
    """Snapshots that ask the pipeline for a step when it is needed."""
    producers = list(upstream.producers())
    reader = producers[-1] if isinstance(producers[-1], SnapshotReader) else None
    if selection.velocity_array:
        snapshots = _velocity_alone(upstream, selection)
    elif reader is not None and len(producers) == 1:
        # A packed cloud knows its region, walls and views, which its points alone do not show.
        snapshots = read(reader.packed(), array=selection.array, dt=selection.dt)
    else:
        _refuse_views(upstream)
        snapshots = _from_pipeline(upstream, selection)
        if reader is not None and snapshots.array == reader.snapshots().array:
            frames = reader.snapshots()
            snapshots = replace(snapshots, black_level=frames.black_level, from_camera=frames.from_camera)
    wall = _WallSeries(upstream, selection) if upstream.has(WALL) else None
    walls: dict[str, Any] = {"slip_wall" if selection.slip else "wall": wall}
    return with_conditions(snapshots, **walls, steady=selection.steady)


def _refuse_views(upstream: Upstream) -> None:
    """Filters pass on only the rough tomography, and a fit to that would give a wrong flow with no sign of it."""
    if any(isinstance(own, SnapshotReader) and own.snapshots().views for own in upstream.ancestors()):
        raise InputError(
            "The input is filtered from views, and the filters pass on only a rough picture of their dye. "
            "Apply HFM Fit directly to the reader, and bound the fluid with the reader's Region."
        )


def _velocity_alone(upstream: Upstream, selection: Selection) -> Snapshots:
    _check_times(selection)
    steps = [
        Step(f"the input at time {time:g}", partial(upstream.whole, SNAPSHOTS, time), time)
        for time in selection.times or [0.0]
    ]
    return read_velocity_alone(
        Series(steps), "The input", selection.velocity_array, Clock(selection.dt), selection.steady
    )


def _from_pipeline(upstream: Upstream, selection: Selection) -> Snapshots:
    _check_times(selection)
    times = list(selection.times) or [0.0]
    labels = [f"the input at time {time:g}" for time in times]
    choice = ArrayChoice(selection.array)
    sampler = MeshSampler(choice)

    def sample(step: int) -> Samples:
        mesh = upstream.whole(SNAPSHOTS, times[step])
        if selection.at_points:
            mesh = shallow_copy(mesh)
            for part in leaves(mesh):
                if part.GetPointData().HasArray(selection.array):
                    part.GetCellData().RemoveArray(selection.array)
        return sampler(mesh, labels[step])._replace(time=times[step])

    samples = Sampled.of(sample, labels, "the input", choice, Clock(selection.dt), selection.steady)
    counted = selection.dt is None and times == list(range(len(times)))
    return Snapshots(replace(samples, timed=not counted), steady=selection.steady)


def _check_times(selection: Selection) -> None:
    times = list(selection.times)
    if selection.steady:
        return
    if len(times) < 2:
        raise InputError("The input does not change in time. Open the whole series of snapshots, or tick Steady.")
    if selection.dt is None and times == list(range(len(times))):
        raise InputError(
            "The input's times are 0, 1, 2..., as ParaView numbers files that store none. "
            "Set Time Step to the time between snapshots, even if it is 1."
        )
