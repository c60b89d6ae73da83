"""Series that Python already holds: meshes, frames, xarray's arrays, or a PyVista reader with times."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from .readers import Series, Step
from .readers.images.picture import frames_of_array, series_of_frames

FRAMES = "the array"


def is_mesh(source: Any) -> bool:
    return hasattr(source, "IsA") and (source.IsA("vtkDataSet") or source.IsA("vtkCompositeDataSet"))


def open_meshes(meshes: Sequence[Any]) -> Series:
    for mesh in meshes:
        if not is_mesh(mesh):
            raise InputError(
                f"Cannot read a {type(mesh).__name__}. Give paths, meshes, NumPy frames or a PyVista reader, "
                "or use Snapshots.from_arrays."
            )
    return Series([Step(f"mesh {step}", partial(meshes.__getitem__, step)) for step in range(len(meshes))])


def are_frames(source: Any) -> bool:
    arrays = source if isinstance(source, (list, tuple)) and source else [source]
    return all(isinstance(array, np.ndarray) and array.dtype.kind not in "OSU" for array in arrays)


def open_frames(source: Any) -> Series:
    frames = frames_of_array(source, FRAMES)
    loads = [partial(frames.__getitem__, index) for index in range(len(frames))]
    return series_of_frames(Path(FRAMES), loads)._replace(sources=())


def is_labelled(source: Any) -> bool:
    """Whether it is a DataArray or a Dataset, without loading xarray to ask."""
    return hasattr(source, "dims") and hasattr(source, "coords")


def open_labelled(source: Any) -> Series:
    from .readers.arrays import labelled

    return labelled.open_labelled(source, Path(FRAMES))._replace(sources=())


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
