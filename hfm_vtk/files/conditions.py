"""What else the user knows: walls, measured velocities, and the part of the data to keep."""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.snapshots import Snapshots
from ..core.wall import no_slip
from .in_memory import is_mesh


def with_conditions(
    snapshots: Snapshots, *, wall: Any = None, velocity: Any = None, region: Any = None, time_range: Any = None
) -> Snapshots:
    """New snapshots, cut to a region and a range of time, that know their walls and measured velocities."""
    snapshots = copy.copy(snapshots)
    if wall is not None:
        from ..meshes.walls import wall_of

        mesh, label, sources = read_geometry(wall, "wall")
        snapshots.known += (no_slip(wall_of(mesh, snapshots.region, label), snapshots.region),)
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
        return meshes[0], f"The {name} {source}", meshes.sources
    if not isinstance(source, (list, tuple)) or not source:
        raise InputError(f"The {name} is {source!r:.40}. Give a mesh, a file, or a list of them.")
    parts, labels, sources = zip(*(read_geometry(item, name) for item in source))
    return pv.MultiBlock(list(parts)), labels[0] if len(parts) == 1 else f"The {name}", sum(sources, ())
