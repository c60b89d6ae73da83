"""What else the user knows: walls, measured velocities, and the part of the data to keep."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..data.known import KnownVelocity
from ..data.snapshots import Snapshots
from ..data.times import durations_as_seconds
from ..geometry.cuts import box_of, shape_within, shape_within_bounds, time_range_in
from ..geometry.frame import SPACE
from ..geometry.region import Region, Shape
from .in_memory import is_mesh
from .readers import format_of
from .sources import read_meshes, read_outline
from .velocities import open_velocities, read_velocities

MASK = "mask"  # as a wall, the outline of the frames' mask
_MASK_REACH = 2  # spacings of the grid: a block of pixels that touches the mask leaves the region whole


def with_conditions(
    snapshots: Snapshots,
    *,
    wall: Any = None,
    slip_wall: Any = None,
    velocity: Any = None,
    velocity_array: str | None = None,
    region: Any = None,
    time_range: Any = None,
    steady: bool = False,
) -> Snapshots:
    """New snapshots, cut to a region and a range of time, that know their walls and measured velocities."""
    if velocity is None and velocity_array is not None:
        raise InputError("--velocity-array names an array of the measured velocity. Give its file with --velocity.")
    snapshots = replace(snapshots, steady=True) if steady else snapshots
    if time_range is not None:
        snapshots = snapshots.between(*time_range_in(durations_as_seconds(time_range)))
    if region is not None:
        shape, label, sources = _read_cut(region, snapshots.region)
        snapshots = _knowing(snapshots.within(shape, label), [], sources)
    if wall is not None:
        walls, sources = _read_walls(wall, snapshots)
        snapshots = _knowing(snapshots, [own._replace(normals=None) for own in walls], sources)
    if slip_wall is not None:
        snapshots = _knowing(snapshots, *_read_walls(slip_wall, snapshots))
    for source in [] if velocity is None else velocity if isinstance(velocity, (list, tuple)) else [velocity]:
        series, label = open_velocities(source)
        measured = read_velocities(series, label, velocity_array, snapshots.region)
        snapshots = _knowing(snapshots, [measured], tuple(series.sources))
    return snapshots


def _knowing(snapshots: Snapshots, known: list[KnownVelocity], sources: tuple[Path, ...]) -> Snapshots:
    return replace(snapshots, known=(*snapshots.known, *known), sources=snapshots.sources + sources)


class _Geometry(NamedTuple):
    at_rest: Any  # all the parts that stand still, as one mesh; None if there are none
    moving: list[Any]  # series of meshes
    label: str  # what messages call it
    sources: tuple[Path, ...]


def _read_walls(source: Any, snapshots: Snapshots) -> tuple[list[KnownVelocity], tuple[Path, ...]]:
    from ..meshes.moving_walls import moving_wall, wall_at_rest

    region, given = snapshots.region, source if isinstance(source, (list, tuple)) else [source]
    images, others = [own for own in given if _is_image(own)], [own for own in given if not _is_image(own)]
    known, files = [], tuple(Path(image) for image in images if image != MASK)
    for image in images:
        outline = snapshots.outline(None if image == MASK else image)
        spacing = region.size(region.time_span[0]) / snapshots.counts[0] ** 0.5
        known.append(wall_at_rest(outline, region, "The mask's outline", _MASK_REACH * spacing))
    if images and not others:
        return known, files
    at_rest, moving, label, sources = _geometry(others, "wall")
    known += [] if at_rest is None else [wall_at_rest(at_rest, region, label)]
    return known + [moving_wall(series, region, label) for series in moving], files + sources


def _is_image(source: Any) -> bool:
    if not isinstance(source, (str, os.PathLike)):
        return False
    return (format_of(Path(source)) or "").startswith("images.") or source == MASK


def read_wall(sources: Sequence[str], **placing: Any) -> tuple[Any, str, tuple[Path, ...]]:
    """As `read_geometry`, where a file may be the image of a mask. `placing` gives its pixels their coordinates."""
    images = [source for source in sources if _is_image(source)]
    if MASK in images:
        raise InputError(
            "A model does not hold its mask. Give the image as --wall, with --pixel-size or --calibration."
        )
    if not images and (given := [name for name, value in placing.items() if value is not None]):
        raise InputError(f"The wall has coordinates of its own. Leave out --{given[0].replace('_', '-')}.")
    parts = [read_outline(source, **placing) if source in images else source for source in sources]
    mesh, label, files = read_geometry(parts, "wall")
    return mesh, label, (*files, *map(Path, images))


def read_geometry(source: Any, name: str) -> tuple[Any, str, tuple[Path, ...]]:
    """A mesh, a file or a list of them as one mesh, what messages call it, and the files read."""
    at_rest, moving, label, sources = _geometry(source, name)
    if moving:
        raise InputError(
            f"{label} moves, and here it has to stand still. Give one of its steps. "
            "For the stresses on a wall that moves, use `predict --mesh WALL --fields wall_shear_stress,pressure`."
        )
    return at_rest, label, sources


def _geometry(source: Any, name: str) -> _Geometry:
    from ..meshes.moving_walls import moves

    if is_mesh(source):
        return _Geometry(source, [], f"The {name}", ())
    if hasattr(source, "times"):  # a series that is open already, as ParaView's is
        return _Geometry(None, [source], f"The {name}", ()) if moves(source) else _geometry(source[0], name)
    if isinstance(source, (list, tuple)) and len(source) == 1:  # before the import, which ParaView cannot do
        return _geometry(source[0], name)
    import pyvista as pv

    if isinstance(source, (str, os.PathLike)) or hasattr(source, "time_values"):
        meshes = read_meshes(source)
        # Files that a pattern or a folder gives are parts, unless their times make them steps.
        found = _geometry(pv.MultiBlock(meshes[:]) if meshes.times is None and len(meshes) > 1 else meshes, name)
        return found._replace(label=f"The {name} {getattr(source, 'path', source)}", sources=meshes.sources)
    if not isinstance(source, (list, tuple)) or not source:
        raise InputError(f"The {name} is {source!r:.40}. Give a mesh, a file, or a list of them.")
    parts, moving, _, sources = zip(*(_geometry(item, name) for item in source))
    at_rest = [part for part in parts if part is not None]
    return _Geometry(pv.MultiBlock(at_rest) if at_rest else None, [*chain(*moving)], f"The {name}", sum(sources, ()))


def read_region_in_space(source: Any) -> tuple[Region, tuple[Path, ...]]:
    """Bounds or a closed surface, for data that has no extent of its own. It holds at all times."""
    is_surface = is_mesh(source) or isinstance(source, (str, os.PathLike))
    box = Region(SPACE, [0], [box_of([0, 1] * 3 if is_surface else source)], steady=True)
    if not is_surface:
        return box, ()
    shape, _, sources = _read_cut(source, box)
    return Region(SPACE, [0], [shape], steady=True), sources


def _read_cut(source: Any, region: Region) -> tuple[Shape, str, tuple[Path, ...]]:
    if not (is_mesh(source) or isinstance(source, (str, os.PathLike))):
        return shape_within_bounds(source, region), "The region", ()
    from ..meshes.walls import outline_of

    mesh, label, sources = read_geometry(source, "region")
    return shape_within(outline_of(mesh, region, label), region.frame), label, sources
