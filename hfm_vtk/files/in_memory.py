"""Series that Python already holds: meshes, or a PyVista reader with times."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .readers import Series, Step


def is_mesh(source: Any) -> bool:
    return hasattr(source, "IsA") and (source.IsA("vtkDataSet") or source.IsA("vtkCompositeDataSet"))


def open_meshes(meshes: Sequence[Any]) -> Series:
    for mesh in meshes:
        if not is_mesh(mesh):
            raise InputError(
                f"Cannot read a {type(mesh).__name__}. Give paths, meshes or a PyVista reader, "
                "or use Snapshots.from_arrays."
            )
    return Series([Step(f"mesh {step}", partial(meshes.__getitem__, step)) for step in range(len(meshes))])


def open_time_reader(reader: Any) -> Series:
    """The steps of a PyVista reader, with whatever arrays and patches the user has enabled on it."""
    from ..meshes.sampling import shallow_copy
    from .finding import open_paths
    from .readers.vtk.common import watching

    path = Path(reader.path)
    if path.suffix.lower() == ".pvd":
        return open_paths([path])  # PyVista takes a restart for a second part, and a cut file for an empty one.

    def load(step: int) -> Any:
        with watching(path):
            reader.set_active_time_point(step)
            return shallow_copy(reader.read())

    times = enumerate(reader.time_values)
    return Series([Step(f"step {step} of {path}", partial(load, step), float(time)) for step, time in times], [path])
