"""What else the user knows: walls, measured velocities, and the part of the data to keep."""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..data.known import KnownVelocity
from ..data.snapshots import Snapshots
from ..geometry.cuts import shape_within, shape_within_bounds, time_range_in
from ..geometry.region import Region, Shape
from ..geometry.wall import wetted_points
from .in_memory import is_mesh
from .velocities import read_velocities


def with_conditions(
    snapshots: Snapshots,
    *,
    wall: Any = None,
    velocity: Any = None,
    velocity_array: str | None = None,
    region: Any = None,
    time_range: Any = None,
    steady: bool = False,
) -> Snapshots:
    """New snapshots, cut to a region and a range of time, that know their walls and measured velocities."""
    if velocity is None and velocity_array is not None:
        raise InputError("--velocity-array names an array of the measured velocity. Give its file with --velocity.")
    snapshots = copy.copy(snapshots)
    if steady and not snapshots.steady:
        snapshots.region, snapshots.steady = snapshots.region.as_steady(), True
    if time_range is not None:
        snapshots = snapshots.between(*time_range_in(time_range))
    if region is not None:
        shape, label, sources = _read_cut(region, snapshots.region)
        snapshots = snapshots.within(shape, label)
        snapshots.sources += sources
    if wall is not None:
        from ..meshes.walls import wall_of

        mesh, label, sources = read_geometry(wall, "wall")
        points = wetted_points(wall_of(mesh, snapshots.region, label), snapshots.region)
        snapshots.known += (KnownVelocity(points, None, np.zeros_like(points)),)
        snapshots.sources += sources
    for source in [] if velocity is None else velocity if isinstance(velocity, (list, tuple)) else [velocity]:
        measured, sources = read_velocities(source, velocity_array, snapshots.region)
        snapshots.known += (measured,)
        snapshots.sources += sources
    return snapshots


def read_geometry(source: Any, name: str) -> tuple[Any, str, tuple[Path, ...]]:
    """A mesh, a file or a list of them as one mesh, what messages call it, and the files read."""
    if is_mesh(source):
        return source, f"The {name}", ()
    import pyvista as pv

    from .reading import read_meshes

    if isinstance(source, (str, os.PathLike)):
        meshes = read_meshes(source)
        # Files that a pattern or a folder gives are parts, unless their times make them steps.
        mesh = pv.MultiBlock(meshes[:]) if meshes.times is None and len(meshes) > 1 else meshes[0]
        return mesh, f"The {name} {source}", meshes.sources
    if not isinstance(source, (list, tuple)) or not source:
        raise InputError(f"The {name} is {source!r:.40}. Give a mesh, a file, or a list of them.")
    if len(source) == 1:
        return read_geometry(source[0], name)
    parts, _, sources = zip(*(read_geometry(item, name) for item in source))
    return pv.MultiBlock(list(parts)), f"The {name}", sum(sources, ())


def _read_cut(source: Any, region: Region) -> tuple[Shape, str, tuple[Path, ...]]:
    if not (is_mesh(source) or isinstance(source, (str, os.PathLike))):
        return shape_within_bounds(source, region), "The region", ()
    from ..meshes.walls import outline_of

    mesh, label, sources = read_geometry(source, "region")
    return shape_within(outline_of(mesh, region, label), region.frame), label, sources
