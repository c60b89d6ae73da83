"""Plain HDF5: named arrays with an axis for time, or a numbered group or array for each step."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....data.arrangement import find_time
from ....data.names import time_names
from ....data.times import as_time
from .. import Series, Step, damaged
from .hdf5_arrays import by_short_names, datasets, opened
from .named import series_of_arrays

_NUMBERED = re.compile(r"(?P<before>.*?)[ _=-]*(?P<number>\d+(?:\.\d+)?(?:e[-+]\d+)?)(?P<after>(?:/\D*)?)")
_MEANS_STEP = re.compile(r"(.*/)?(t|time|(time)?step|frame|image|img|snapshot|)", re.I)


def open_series(path: Path) -> Series:
    with opened(path) as file:
        is_vtk = "VTKHDF" in list(file)
    if is_vtk:
        from ..vtk import hdf

        return hdf.open_series(path)
    with opened(path) as file:
        arrays = datasets(path, file)
        shared, numbered = _split_by_step(arrays)
        if not numbered:
            time = _time_attribute(file, ["/"])
            return _timed(series_of_arrays(path, lambda: by_short_names(_found(path))), time)
        times = [_time_attribute(file, [*own, *(name.rpartition("/")[0] for name in own)]) for own in numbered.values()]
    return _numbered_steps(path, by_short_names(shared), numbered, times, arrays)


def _found(path: Path) -> dict[str, Any]:
    with opened(path) as file:
        return datasets(path, file)


def _timed(series: Series, time: float | None) -> Series:
    if len(series.steps) == 1 and series.steps[0].time is None:
        return series._replace(steps=[series.steps[0]._replace(time=time)])
    return series


def _split_by_step(arrays: dict[str, Any]) -> tuple[dict[str, Any], dict[float, dict[str, str]]]:
    """The arrays that all steps share; and for each step's number, its arrays' paths with their names.

    c1 and c2 may be two species, so a number in an array's own name counts only with a further sign.
    """
    families = defaultdict(list)
    for name in arrays:
        if match := _NUMBERED.fullmatch(name):
            families[match["before"], match["after"]].append(match)
    short = by_short_names(arrays)
    time_name = find_time(short)
    count = np.prod(short[time_name].shape) if time_name else 0
    numbered: dict[float, dict[str, str]] = defaultdict(dict)
    for (before, after), matches in families.items():
        padded = any(re.match(r"0\d", match["number"]) for match in matches)
        timed = len(matches) == count and count not in arrays[matches[0].string].shape
        if len(matches) > 1 and (after or padded or timed or _MEANS_STEP.fullmatch(before)):
            words = [word for word in (before + after).split("/") if word]
            words = words[:-1] if not after and len(words) > 1 and _MEANS_STEP.fullmatch(words[-1]) else words
            name = words[-1] if words and (after or not _MEANS_STEP.fullmatch(words[-1])) else "values"
            for match in matches:
                numbered[float(match["number"])][match.string] = name
    taken = {name for own in numbered.values() for name in own}
    return {name: array for name, array in arrays.items() if name not in taken}, dict(sorted(numbered.items()))


def _time_attribute(file: Any, names: list[str]) -> float | None:
    """Of the first of these arrays and groups that has one."""
    for holder in (file[name] for name in names if name and name in file):
        for key in time_names(holder.attrs):
            value = np.ravel(holder.attrs[key])
            if key != "T" and value.size == 1 and value.dtype.kind in "fiu":
                return as_time(value[0])
    return None


def _numbered_steps(
    path: Path, shared: dict[str, Any], numbered: dict[float, dict[str, str]], times: list[Any], arrays: dict[str, Any]
) -> Series:
    time_name = find_time(shared)
    if time_name is not None:
        stored = np.ravel(shared.pop(time_name)[...])
        if len(stored) == len(numbered):
            times = list(map(as_time, stored))
        elif len(stored) > 1:
            raise damaged(path, f"it has {len(stored)} times for {len(numbered)} steps")
    steps: list[Step] = []
    for (number, own), time in zip(numbered.items(), times):
        found: Any = partial(dict, shared, **{name: arrays[where] for where, name in own.items()})
        part = _timed(series_of_arrays(path, found), time).steps
        if len(part) > 1:
            raise InputError(f"{path} holds several series, such as {next(iter(own))}. Save one in a file of its own.")
        steps.append(part[0]._replace(label=f"step {number:g} of {path}"))
    gaps = np.diff(list(numbered))
    if steps[0].time is None and gaps.max() > 1.5 * gaps.min():
        raise damaged(path, f"it stores no times, and a step is missing after {list(numbered)[gaps.argmax()]:g}")
    return Series(steps, [path])
