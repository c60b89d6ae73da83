"""What the formats of named arrays share: tables, NumPy archives, HDF5 and MATLAB files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from ....data.arrangement import arrange, has_coordinates, times_and_others, with_time_first
from ....data.cloud import Arrangement
from ....data.columns import ColumnNames
from ....data.times import as_time
from .. import Series, Step
from ..images.picture import Picture, check_frame_size

# Folders and indexes lead to tables through readers that have no use for these names.
_NAMES: ContextVar[ColumnNames] = ContextVar("column_names")


@contextmanager
def naming_columns(given: Any) -> Iterator[None]:
    """Files opened within take their columns as the user names them."""
    token = _NAMES.set(ColumnNames(given))
    try:
        yield
    finally:
        _NAMES.reset(token)


def column_names() -> ColumnNames:
    return _NAMES.get(ColumnNames())


def series_of(path: Path, arranged: Callable[[], Arrangement]) -> Series:
    times, cloud = arranged()
    if len(times) == 1:
        # One file of many, most likely, so it keeps nothing in memory.
        return Series([Step(str(path), lambda: arranged().cloud(0), times[0])], [path])
    return Series([Step(f"step {k} of {path}", partial(cloud, k), time) for k, time in enumerate(times)], [path])


def series_of_arrays(path: Path, found: Callable[[], Mapping[str, Any]], matlab: bool = False) -> Series:
    """The steps in the arrays that `found` lists. Stacks of images without coordinates are a camera's frames."""
    names = column_names()

    def named() -> dict[str, Any]:
        arrays = found()
        pairs = zip(names.of_arrays(list(arrays), str(path)), arrays.values())
        return {name: array for name, array in pairs if name and array.dtype.kind in "fiubmM"}

    arrays = named()
    frames = None if has_coordinates(arrays) else _frames(path, arrays, matlab)
    return frames or series_of(path, lambda: arrange(named(), str(path), matlab))


def _frames(path: Path, arrays: dict[str, Any], matlab: bool) -> Series | None:
    stored, arrays = times_and_others(arrays)
    if all(len(array.shape) < 3 for array in arrays.values()) and (stored is None or len(stored) == 1):
        layers = {
            name: partial(a.__getitem__, ...) for name, a in arrays.items() if len(a.shape) == 2 and min(a.shape) > 9
        }
        time = None if stored is None else as_time(stored[0])
        return Series([Step(str(path), Picture(path, layers), time)], [path]) if layers else None
    for turned in (matlab, not matlab):
        stacks = {
            name: array
            for name, array in (with_time_first(arrays, stored) if turned else arrays).items()
            if len(array.shape) > 2
            and array.shape[3:] in ((), (1,), (3,))
            and (stored is None or array.shape[0] == len(stored))
        }
        if stacks:
            shape = max(array.shape for array in stacks.values())
            check_frame_size(path, *shape[1:3])
            stacks = {name: array for name, array in stacks.items() if array.shape == shape}
            steps = [
                Step(
                    f"frame {k} of {path}",
                    Picture(path, {name: partial(array.__getitem__, k) for name, array in stacks.items()}),
                    None if stored is None else as_time(stored[k]),
                )
                for k in range(shape[0])
            ]
            return Series(steps, [path])
    return None
