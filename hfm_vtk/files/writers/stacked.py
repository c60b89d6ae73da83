"""What the formats of named arrays share: each array has an axis for time, unless the points change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...meshes.labelled import COMPONENTS, Places
from ...meshes.sampling import set_aside_name
from .contents import Arrays, as_table
from .format import Steps
from .spool import spooling, stacked_layout

_RESERVED = ("time", "x", "y", "z", "points", "point", "sample", *COMPONENTS)
_LONGEST_NAME = 55  # MATLAB allows 63, and a name may yet be set aside.


class Variable(NamedTuple):
    sizes: dict[str, int]
    dtype: np.dtype
    parts: Iterator[np.ndarray]  # End to end along the first dimension, they are the whole.


def plainly_named(mesh: Any) -> Arrays:
    """The points and their arrays, under names that MATLAB and NetCDF both allow."""
    points, arrays = as_table(mesh, reserved=())
    table = {"points": points}
    # The results come last, and keep their names.
    for name, values in reversed(arrays.items()):
        name = re.sub(r"^(?![A-Za-z])", "a", re.sub(r"\W", "_", name, flags=re.ASCII))[:_LONGEST_NAME]
        tensors = values.shape[1:] == (9,)
        table[set_aside_name(name, {*_RESERVED, *table})] = values.reshape(-1, 3, 3) if tensors else values
    return table


@contextmanager
def stacking(folder: Path, steps: Steps) -> Iterator[dict[str, Variable]]:
    """The time, x, y and z, and then the arrays, each loaded a step at a time."""
    with spooling(folder) as spool:
        for time, arrays in steps:
            spool.add(time, arrays)
        columns = spool.shared()
        points = columns.pop("points")
        if len(set(points)) == 1 and points[0].shape[0]:
            places = Places(spool.load(points[0]))
            sizes = {"time": len(points), **places.sizes}
            variables = {
                name: Variable({own: sizes[own] for own in along}, np.dtype(float), iter([np.asarray(values)]))
                for name, (along, values) in {"time": (("time",), spool.times), **places.coordinates}.items()
            }

            def load(record: Any) -> np.ndarray:
                return places.arranged(spool.load(record))[None]
        else:
            sizes, load = {"sample": stacked_layout(points)[0][0]}, spool.load
            times = (np.full(record.shape[0], time) for record, time in zip(points, spool.times))
            variables = {"time": Variable(sizes, np.dtype(float), times)}
            for axis, name in enumerate("xyz"):
                along = map(itemgetter((slice(None), axis)), map(spool.load, points))
                variables[name] = Variable(sizes, np.dtype(float), along)
        for name, records in columns.items():
            shape, dtype = stacked_layout(records)
            further = {own if size == 3 else f"{own}{size}": size for own, size in zip(COMPONENTS, shape[1:])}
            variables[name] = Variable(sizes | further, dtype, map(load, records))
        yield variables
