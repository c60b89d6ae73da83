"""The packed cloud: snapshots and their region in one .npz, which is read without VTK."""

from __future__ import annotations

import json
import os
import re
import zipfile
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..core.atomic import check_writable, replacing
from ..core.errors import InputError
from ..data.cloud import Cloud, Column
from ..data.known import KnownVelocity
from ..data.layout import Layout
from ..data.snapshots import Snapshots
from ..data.views import views_from_arrays, views_to_arrays
from ..geometry.axis import Axis
from ..geometry.region import Region
from ..geometry.shapes.shape import checked
from .readers import Series, Step, damaged
from .readers.arrays.archive import Member

HEADER = "hfm_vtk_cloud"
_VERSION = 3  # is needed only for views, and 2 only without a scalar or for a wall with slip
_REGION = "region/"


def write_packed(path: str | os.PathLike[str], snapshots: Snapshots) -> None:
    """Write the snapshots a step at a time, with points that do not change stored once."""
    path = Path(path)
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path} cannot hold a packed cloud. Give a name that ends in .npz.")
    check_writable(path, snapshots.sources)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, array in _contents(snapshots):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def _contents(snapshots: Snapshots) -> Iterator[tuple[str, np.ndarray]]:
    for name, array in snapshots.region.to_arrays().items():
        yield _REGION + name, array
    for number, known in enumerate(snapshots.known):
        yield from ((f"known/{number}/{name}", array) for name, array in known._asdict().items() if array is not None)
    yield from views_to_arrays(snapshots.views).items()
    if snapshots.axis:
        yield "axis", np.array(snapshots.axis)
    points_at: list[int] = []
    last = None
    for step in range(len(snapshots)):
        points, values = snapshots.samples.with_gaps(step)
        if points is last:
            points_at.append(points_at[-1])
        else:
            last = points
            points_at.append(step)
            yield f"points/{step}", last
        yield f"values/{step}", _compact(values)
    header: dict[str, object] = {"array": snapshots.array, "times": snapshots.times.tolist(), "points": points_at}
    is_plain = snapshots.has_scalar and all(own.normals is None for own in snapshots.known)
    header.update(
        version=3 if snapshots.views else 1 if is_plain else 2,
        scalar=snapshots.has_scalar,
        timed=snapshots.samples.timed,
    )
    header.update(
        black_level=snapshots.black_level, from_camera=snapshots.from_camera, left_out=snapshots.samples.left_out
    )
    yield HEADER, np.array(json.dumps(header))


def _compact(values: np.ndarray) -> np.ndarray:
    """The values in single precision where that loses nothing."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.array_equal(single, values, equal_nan=True) else values


def _known(arrays: Mapping[str, Member]) -> Iterator[KnownVelocity]:
    for folder in (name.removesuffix("points") for name in arrays if re.fullmatch(r"known/\d+/points", name)):
        own = {name: arrays[folder + name][...] for name in KnownVelocity._fields if folder + name in arrays}
        points = checked(own, "points", "f", None, 3)
        times = checked(own, "times", "f", len(points)) if "times" in own else None
        normals = checked(own, "normals", "f", len(points), 3) if "normals" in own else None
        yield KnownVelocity(points, times, own["velocity"].astype(float).reshape(points.shape), normals)


def open_packed(path: Path, arrays: Mapping[str, Member]) -> Series:
    @lru_cache(maxsize=1)
    def layout(points: Member) -> Layout:
        return Layout(points[...], fixed_extent=True)

    def cloud(name: str, points: Member, values: Member) -> Cloud:
        return Cloud(layout(points), {name: Column(1, lambda: values[...])})

    try:
        header = json.loads(str(arrays[HEADER][...]))
        if header["version"] > _VERSION:
            raise InputError(f"{path} was packed by a newer hfm-vtk. Upgrade, or pack the data again.")
        steps = [
            Step(str(path), partial(cloud, header["array"], arrays[f"points/{at}"], arrays[f"values/{step}"]), time)
            for step, (time, at) in enumerate(zip(header["times"], header["points"]))
        ]
        stored = {name[len(_REGION) :]: array[...] for name, array in arrays.items() if name.startswith(_REGION)}
        black = None if header.get("black_level") is None else float(header["black_level"])
        series = Series(steps, [path], Region.from_arrays(stored), black_level=black, known=list(_known(arrays)))
        series = series._replace(from_camera=bool(header.get("from_camera", black is not None)))
        axis = Axis(*checked({"axis": arrays["axis"][...]}, "axis", "f", 2, 3)) if "axis" in arrays else None
        series = series._replace(views=views_from_arrays(arrays), axis=axis)
        series = series._replace(left_out=[str(phrase) for phrase in header.get("left_out", ())])
        return series._replace(timed=bool(header.get("timed", True)), has_scalar=bool(header.get("scalar", True)))
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, f"it lacks a part of a packed cloud ({error})") from error
