"""Measured velocities, from files, meshes or arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import InputError
from ..data.arrangement import arrange
from ..data.cloud import Cloud
from ..data.known import KnownVelocity
from ..data.missing import with_nan
from ..data.reference import choose_arrays
from ..data.times import from_first
from ..geometry.region import Region
from .in_memory import is_labelled
from .readers import Series, Step
from .readers.arrays.archive import members
from .sources import open_source

MOST_MEASUREMENTS = 2_000_000  # Beyond this, each step keeps a random share.


class Measurements(NamedTuple):
    points: np.ndarray
    time: float | None
    velocity: np.ndarray  # NaN where a component was not measured


def open_velocities(source: Any) -> tuple[Series, str]:
    """The steps, and what messages call them."""
    label = f"The velocity in {source}" if isinstance(source, (str, os.PathLike)) else "The velocity"
    return _open(source, label), label


def read_velocities(series: Series, label: str, array: str | None, region: Region) -> KnownVelocity:
    """The measurements within the region and its time span."""
    found = (part for step in series.steps for part in measurements(step.load(), step, array))
    return known_velocity(found, len(series.steps), label, region)


def known_velocity(found: Iterable[Measurements], steps: int, label: str, region: Region) -> KnownVelocity:
    """From the measurements of so many steps."""
    rng, parts = np.random.default_rng(0), []
    for points, time, velocity in found:
        velocity = _without_padding(points, velocity, region)
        if time is None and steps > 1 and not region.steady:
            raise InputError(f"{label} has {steps} steps but no times. Store the time of each.")
        inside = region.contains(points, region.time_span[0] if time is None else time)
        rows = share_of(inside & np.isfinite(velocity).any(1), steps, rng)
        parts.append((points[rows], np.full(len(rows), time, float), velocity[rows]))
    points, times, velocity = (np.concatenate(column) for column in zip(*parts))
    if not len(points):
        raise region.outside_error(f"{label}, where it is not NaN,")
    velocity[~np.isfinite(velocity)] = np.nan
    _check_components(velocity, region, label)
    always = region.steady or np.isnan(times).all()
    return KnownVelocity(points, None if always else times, velocity)


def share_of(usable: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
    """The rows that one of so many steps keeps."""
    rows, most = np.flatnonzero(usable), MOST_MEASUREMENTS // steps + 1
    return rows if len(rows) <= most else np.sort(rng.permutation(rows)[:most])


def _open(source: Any, label: str) -> Series:
    if is_labelled(source):
        return open_source(source if isinstance(source, Mapping) else source.rename("velocity"))[0]
    if isinstance(source, Mapping):
        return Series(_steps_in({name: with_nan(array) for name, array in source.items()}, label))
    if isinstance(source, (str, os.PathLike)) and Path(source).suffix.lower() == ".npz" and Path(source).is_file():
        return Series(_steps_in(members(Path(source)), str(source)), [Path(source)])
    return open_source(source)[0]


def _steps_in(arrays: Mapping[str, Any], label: str) -> list[Step]:
    if "velocity" in arrays and arrays["velocity"].shape[-1:] in ((2,), (3,)):
        # Split up, the components of two or three probes cannot be taken for steps.
        components = np.moveaxis(arrays["velocity"][...], -1, 0)
        arrays = {name: arrays[name] for name in arrays if name != "velocity"} | dict(zip("uvw", components))
    times, cloud = arrange(_with_lone_probe_as_rows(arrays), label)
    return [Step(label, partial(cloud, step), time) for step, time in enumerate(from_first(times))]


def _with_lone_probe_as_rows(arrays: Mapping[str, Any]) -> Mapping[str, Any]:
    """One point has no shape to arrange values by, so it is repeated for each time, and twice at least."""
    place = [name for name in ("points", "x", "y", "z") if name in arrays]
    if not place or any(np.prod(arrays[name].shape) > (3 if name == "points" else 1) for name in place):
        return arrays
    columns = {name: np.ravel(array[...]) for name, array in arrays.items()}
    columns.update(zip("xyz", columns.pop("points", np.empty(0))[:, None]))
    count = max(2, *map(len, columns.values()))
    rows = {name: np.resize(column, count) for name, column in columns.items() if len(column) in (1, count)}
    return rows


def measurements(data: Any, step: Step, array: str | None) -> Iterator[Measurements]:
    """In the `data` that a step has loaded."""
    names = {"velocity": array}
    if isinstance(data, Cloud):
        components = {name: column.components for name, column in data.columns.items()}
        points = data.layout.points
        velocity = np.full((len(points), 3), np.nan)
        for axis, name in enumerate(choose_arrays(components, names, step.label, only=names)["velocity"]):
            if name is not None:
                velocity[:, axis : axis + components[name]] = data.columns[name].load().reshape(len(points), -1)
        if invalid := data.turned_down():
            velocity[invalid[1]] = np.nan
        yield Measurements(points, step.time, velocity)
    else:
        from ..meshes.references import references_in
        from ..meshes.samples import stored_time

        for found in references_in(data, 0.0, names, step.label, only=names):
            time = stored_time(data) if step.time is None else step.time
            yield Measurements(found.points, time, found.fields["velocity"])


def _without_padding(points: np.ndarray, velocity: np.ndarray, region: Region) -> np.ndarray:
    """Files of planar PIV fill the component across the plane with zeros, which were never measured."""
    known = np.nan_to_num(velocity)
    if region.frame.dimension == 3 and known.any() and np.count_nonzero(flat := np.ptp(points, axis=0) == 0) == 1:
        velocity[:, flat & ~known.any(0)] = np.nan
    return velocity


def _check_components(velocity: np.ndarray, region: Region, label: str) -> None:
    measured, in_flow = np.isfinite(velocity).any(0), region.frame.axes.any(0)
    if np.nan_to_num(velocity[:, ~in_flow]).any() and not measured[in_flow].all():
        raise InputError(
            f"{label} has a component across the data's plane, but lacks one within it. "
            "Name the components along x, y and z as u, v and w."
        )
