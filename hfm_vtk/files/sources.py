"""Whatever users give as an input, opened as a series of steps or as whole meshes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from ..data.times import from_first
from .camera import Camera
from .finding import open_paths
from .in_memory import (
    FRAMES,
    are_frames,
    is_labelled,
    is_mesh,
    open_frames,
    open_labelled,
    open_meshes,
    open_time_reader,
)
from .readers import Series
from .readers.arrays.named import naming_columns

if TYPE_CHECKING:
    from .mesh_series import MeshSeries


def read_meshes(source: Any, *, columns: Any = None, **placing: Any) -> MeshSeries:
    """The meshes of any input that `read` takes, or of a single mesh file, with all their arrays.

    `placing` are the options that give frames their coordinates, such as `pixel_size`.
    """
    from .mesh_series import MeshSeries

    with naming_columns(columns):
        series, name = open_source(source)
    return MeshSeries(Camera(**placing).develop(series, name, as_dye=False))


def read_outline(image: str | os.PathLike[str], **placing: Any) -> Any:
    """The outline of a mask, with no frames at hand."""
    outline_of = Camera(**placing).develop(*open_source(image), as_dye=False).outline_of
    return outline_of and outline_of(image)


def open_source(source: Any, keep_order: bool = False) -> tuple[Series, str]:
    """The steps of a source, and what messages call it."""
    if is_labelled(source):
        series, name = open_labelled(source), FRAMES
    elif hasattr(source, "time_values"):
        series, name = open_time_reader(source), str(source.path)
    elif are_frames(source):
        series, name = open_frames(source), FRAMES
    else:
        # A MultiBlock is a sequence too, but of the blocks of one step, unless times say otherwise.
        single = isinstance(source, str) or not isinstance(source, Iterable) or (is_mesh(source) and not keep_order)
        items = [source] if single else list(source)
        if items and all(isinstance(item, (str, os.PathLike)) for item in items):
            series = open_paths(items, keep_order)
            name = str(items[0]) if len(items) == 1 else f"the series from {series.sources[0]}"
        else:
            series, name = open_meshes(items), "the list of meshes"
    if not series.steps:
        raise InputError(f"{name} holds no snapshots. Give a series of at least two.")
    times = from_first([step.time for step in series.steps])
    return series._replace(steps=[step._replace(time=time) for step, time in zip(series.steps, times)]), name
