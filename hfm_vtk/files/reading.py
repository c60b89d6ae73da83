"""Reading any input: as snapshots of the concentration, or as whole meshes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.errors import InputError
from ..data.cloud import Cloud, CloudSampler
from ..data.layout import Samples
from ..data.names import ArrayChoice
from ..data.sampled import Sampled
from ..data.snapshots import Snapshots
from ..data.times import Clock, as_seconds
from .camera import Camera
from .changes import Watch
from .conditions import with_conditions
from .numbering import check_none_lost, check_one_run, times_in_names
from .readers import Step
from .readers.arrays.named import naming_columns
from .sources import open_source
from .velocities import open_velocities
from .velocity_alone import read_velocity_alone

if TYPE_CHECKING:
    from ..meshes.samples import MeshSampler


def read(
    source: Any = None,
    *,
    array: str | None = None,
    dt: float | None = None,
    t0: float | None = None,
    stride: int | None = None,
    pixel_size: float | None = None,
    times: Sequence[float] | np.ndarray | None = None,
    columns: Any = None,
    channel: str | int | None = None,
    background: Any = None,
    dark_dye: bool = False,
    binning: int | None = None,
    mask: Any = None,
    saturation: float | None = None,
    flat_field: Any = None,
    calibration: Any = None,
    target_spacing: float | None = None,
    wall: Any = None,
    slip_wall: Any = None,
    velocity: Any = None,
    velocity_array: str | None = None,
    region: Any = None,
    time_range: Sequence[float] | None = None,
    steady: bool = False,
    axisymmetric: bool = False,
) -> Snapshots:
    """Read and check a series of concentration snapshots.

    Args:
        source: A file, a folder, a pattern, a list of paths, a list of meshes, or a PyVista reader with times.
            Or camera frames: an array (time, row, column[, channel]), perhaps masked, or a list of frames.
            Or an xarray DataArray or Dataset, by the names of its dimensions.
            Or a views.json, for pictures that sum the scalar along rays.
            None if there is only `velocity`.
        array: The concentration's name. By default the only scalar, or the only one with a usual name.
        dt: The time between snapshots, in place of any stored times.
        t0: The time of the first snapshot.
        stride: Keeps one snapshot in so many. `dt` and `times` stay those of the source.
        pixel_size: The distance between pixels, for camera images only.
        times: One time for each mesh or file, in place of any stored times.
        columns: For tables and array files, which is which: "x=Pos X,time=3" or such a dict, or all as "t,x,y,c".
        channel: Of colour frames: red, green, blue, grey (their mean, the default), or a number from 1.
        background: Frames without dye, as files or an array. It is subtracted, or divided by for dark dye.
        dark_dye: Whether the dye absorbs light, on a bright ground.
        binning: The side of the blocks of pixels to average.
        mask: An image or an array, white or true where there is fluid.
        saturation: The count from which pixels are dropped, where it is not a sensor's full scale.
        flat_field: Frames of even dye or of an even screen, as files or an array. It is divided out.
        calibration: Undoes perspective and the lens, and gives the scale: rows of column, row, x, y as a table or an
            array, or a picture of a chequerboard or of dots.
        target_spacing: In such a picture, the side of a square or the distance between dots.
        wall: A no-slip wall as a mesh, a file or a list of them: a surface, or a curve in 2D.
            A series of meshes with times is a wall that moves. "mask" is the outline of the mask.
        slip_wall: Likewise, one that the fluid slides along but does not cross.
        velocity: Measured velocities as a file, a mesh, a dict of arrays or a list of them.
        velocity_array: Their array, or components as in "u,v", if the names are unusual.
        region: The part to keep: bounds as xmin, xmax, ymin, ymax[, zmin, zmax], or a closed surface or curve.
        time_range: The first and last time to keep.
        steady: Whether the flow does not change. Then one snapshot is enough, and times are not needed.
        axisymmetric: Whether the frames look through a round vessel or jet, from the side.
    """
    clock = Clock(dt, t0, 1 if stride is None else stride)
    camera = Camera(
        pixel_size,
        channel,
        background,
        bool(dark_dye),
        binning,
        mask,
        saturation,
        flat_field,
        calibration,
        target_spacing,
    )
    conditions: dict[str, Any] = {
        "wall": wall,
        "slip_wall": slip_wall,
        "velocity_array": velocity_array,
        "region": region,
        "time_range": time_range,
    }
    if source is None:
        if velocity is None or (isinstance(velocity, (list, tuple)) and not velocity):
            raise InputError("There is nothing to fit. Give snapshots of a concentration, or velocities as --velocity.")
        if camera.given() or array is not None or times is not None:
            raise InputError("There is no dye, so --array, times= and a camera's options do not apply. Leave them out.")
        first, *others = velocity if isinstance(velocity, (list, tuple)) else [velocity]
        with naming_columns(columns):
            snapshots = read_velocity_alone(*open_velocities(first), velocity_array, clock, bool(steady))
        return with_conditions(snapshots, velocity=others, **conditions)
    if isinstance(source, (str, os.PathLike)) and Path(source).suffix.lower() == ".json":
        from .views.listing import read_views

        options = {
            **vars(camera),
            "array": array,
            "dt": dt,
            "t0": t0,
            "stride": stride,
            "times": times,
            "steady": steady,
        }
        snapshots = read_views(Path(source), read, options, conditions.pop("region"), axisymmetric)
        return with_conditions(snapshots, velocity=velocity, **conditions)
    with naming_columns(columns):
        series, name = open_source(source, keep_order=times is not None)
    files = {str(file): file for file in series.sources}
    bare = [files[step.label] for step in series.steps if step.time is None and step.label in files]
    named = {} if dt is not None else {str(file): time for file, time in times_in_names(bare).items()}
    timed = dt is not None or times is not None or steady or bool(named)
    series = camera.develop(
        series, name, timed, evenly=dt is not None, listed=times is not None or (steady and dt is None)
    )
    choice = ArrayChoice(array)
    steps = series.narrowed(choice) if series.narrowed else series.steps
    steps = steps if times is None else _retimed(steps, times, clock)
    if dt is not None and not series.outline_of:  # A camera has checked its own files.
        check_one_run(bare)
        check_none_lost(bare)
    sampler = _Sampler(steps, choice, Watch(series.sources), named)
    stored, steady = series.region, bool(steady or (series.region and series.region.steady))
    labels, frame = [step.label for step in steps], stored.frame if stored else None
    samples = Sampled.of(sampler.samples, labels, name, choice, clock, steady, frame, [step.time for step in steps])
    # A packed cloud already says why it has gaps.
    samples = replace(samples, left_out=()) if stored else samples
    samples = samples.leaving_out(series.left_out, series.sources, series.is_medical)
    snapshots = Snapshots(
        samples if series.timed or dt is not None else replace(samples, timed=False),
        black_level=series.black_level,
        from_camera=series.from_camera,
        views=tuple(series.views),
        axis=series.axis,
        outline_of=series.outline_of,
        steady=steady,
        has_scalar=series.has_scalar,
        sources=tuple(dict.fromkeys(series.sources)),
        mesh_of=sampler.mesh,
    )
    snapshots = snapshots.in_stored_region(stored, series.known) if stored else snapshots
    snapshots = with_conditions(snapshots, velocity=velocity, **conditions)
    if not axisymmetric:
        return snapshots
    from .views.axisymmetric import revolved

    return revolved(snapshots, camera.dark_dye, name)


def _retimed(steps: Sequence[Step], times: Any, clock: Clock) -> list[Step]:
    if clock.dt is not None:
        raise InputError("times= and dt= both set the times. Give one of them.")
    times = as_seconds(times)
    if times.shape != (len(steps),) or not np.isfinite(times).all():
        raise InputError(f"times= does not fit the {len(steps)} snapshots. Give one finite number for each.")
    return [step._replace(time=float(time)) for step, time in zip(steps, times)]


class _Sampler:
    """Loads steps, and hands each to the rules for its kind."""

    def __init__(self, steps: Sequence[Step], choice: ArrayChoice, watch: Watch, named: Mapping[str, float]) -> None:
        """`named` are the times in the files' names, for those that store none."""
        self._steps, self._watch, self._named = steps, watch, named
        self.choice = choice
        self._clouds = CloudSampler(choice)

    @cached_property
    def _meshes(self) -> MeshSampler:
        from ..meshes.samples import MeshSampler

        return MeshSampler(self.choice)

    def samples(self, index: int) -> Samples:
        return self._samples_in(self._steps[index].load(), index)

    def _samples_in(self, data: Any, index: int) -> Samples:
        label, _, time = self._steps[index]
        samples = self._clouds(data, label) if isinstance(data, Cloud) else self._meshes(data, label)
        self._watch.require_same(index, samples, label)
        time = self._named.get(label) if time is None and samples.time is None else time
        return samples if time is None else samples._replace(time=time)

    def mesh(self, index: int) -> Any:
        from .pyvista_mesh import as_pyvista

        data = self._steps[index].load()
        self._samples_in(data, index)  # or a flow could be written beside another run's dye
        return as_pyvista(data)
