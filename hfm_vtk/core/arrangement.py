"""Steps from named arrays: rows, grids or fixed points, as array files and tables hold them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from .cloud import Cloud, Column
from .errors import InputError
from .layout import Grid, Layout
from .names import COORDINATES, listed, plain
from .times import as_time


class Arrangement(NamedTuple):
    """How arrays divide into steps."""

    times: list[float | None]
    cloud: Callable[[int], Cloud]


def arrange(arrays: Mapping[str, Any], label: str) -> Arrangement:
    """Find the steps in arrays that have a `shape` and a `dtype`, and load by `[step]` or whole by `[...]`."""
    arrays = {name: array for name, array in arrays.items() if array.dtype.kind in "fiub"}
    time_name = _find(arrays, ("time", "times", "t"))
    stored = None if time_name is None else np.ravel(arrays.pop(time_name)[...])
    coordinates = _take_coordinates(arrays, label)
    ways = (_as_grid, _as_fixed_points, _as_rows, _as_moving_points)
    for way in ways:
        found = way(coordinates, stored, arrays, label)
        if found is not None:
            return found
    shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items()) or "none"
    raise InputError(
        f"The arrays in {label} ({shapes}) do not fit its coordinates and times. Save rows of one length, "
        "points with values shaped (T, N), or axes with values shaped (T, ny, nx) or (T, nz, ny, nx)."
    )


def _find(arrays: Mapping[str, Any], meanings: tuple[str, ...]) -> str | None:
    """The array with the first of these names. Lower case goes first, as T beside t is no time."""
    exact = [name for meaning in meanings for name in arrays if name == meaning]
    loose = [name for meaning in meanings for name in arrays if plain(name) == meaning]
    return next((name for name in exact + loose if name != "T" or len(arrays[name].shape) < 2), None)


def _take_coordinates(arrays: dict[str, Any], label: str) -> list[np.ndarray]:
    """Remove and return x, y and z, with 0 for a missing one."""
    names = [_find(arrays, (axis,)) for axis in COORDINATES]
    if names.count(None) < 2:
        return [np.zeros(()) if name is None else np.asarray(arrays.pop(name)[...], float).squeeze() for name in names]
    joint = _find(arrays, ("points", "coordinates", "coords", "xyz", "xy", "x"))
    if joint is None or arrays[joint].shape[-1:] not in ((2,), (3,)):
        raise InputError(f"{label} has no coordinates among {listed(arrays)}. Name them x, y and z, or points.")
    columns = list(np.moveaxis(np.asarray(arrays.pop(joint)[...], float), -1, 0))
    return [*columns, np.zeros(())][:3]


def _as_grid(coordinates: list[np.ndarray], stored: Any, arrays: dict[str, Any], label: str) -> Arrangement | None:
    """Axis vectors, with values shaped (T, ny, nx) or (T, nz, ny, nx), or with x first where that alone fits."""
    axes = [np.atleast_1d(axis) for axis in coordinates]
    if any(axis.ndim > 1 or not ((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all()) for axis in axes):
        return None
    shape = tuple(len(axis) for axis in axes[::-1] if len(axis) > 1)
    layout = cache(partial(Grid, axes))
    for own in (shape, shape[::-1]) if len(shape) > 1 else ():
        found = _stacked(own, lambda step: layout(), stored, arrays, transposed=own != shape)
        if found is not None:
            return found
    return None


def _as_fixed_points(
    coordinates: list[np.ndarray], stored: Any, arrays: dict[str, Any], label: str
) -> Arrangement | None:
    """Coordinates of one shape, a list or a meshgrid, with values of that shape at each time."""
    shape = _common_shape(coordinates)
    layout = cache(lambda: Layout(_points(coordinates)))
    return _stacked(shape, lambda step: layout(), stored, arrays) if shape else None


def _as_moving_points(
    coordinates: list[np.ndarray], stored: Any, arrays: dict[str, Any], label: str
) -> Arrangement | None:
    """Coordinates and values that are all shaped (T, N)."""
    shape = _common_shape(coordinates)
    if len(shape) < 2:
        return None
    return _stacked(
        shape[1:],
        lambda step: Layout(_points([axis[step] if axis.ndim else axis for axis in coordinates])),
        np.full(shape[0], None) if stored is None else stored,
        arrays,
    )


def _as_rows(coordinates: list[np.ndarray], stored: Any, arrays: dict[str, Any], label: str) -> Arrangement | None:
    """One row a sample, in any order."""
    shape = _common_shape(coordinates)
    if not shape or stored is None or stored.size != np.prod(shape):
        return None
    columns = {
        name: np.reshape(array[...], (stored.size, -1))
        for name, array in arrays.items()
        if _trimmed(array.shape[: len(shape)]) == shape and len(array.shape) <= len(shape) + 1
    }
    if not columns:
        return None
    if not np.isfinite(stored).all():
        raise InputError(f"Row {np.isfinite(stored).argmin() + 1} of {label} has no time. Remove or correct it.")
    points = _points(coordinates)
    order = np.argsort(stored, kind="stable")
    times, starts = np.unique(stored[order], return_index=True)
    rows_at = np.split(order, starts[1:])

    def cloud(step: int) -> Cloud:
        rows = _without_repeats(rows_at[step], points, columns, f"{label} at time {times[step]:g}")
        fields = {name: Column(c.shape[1], partial(_flat, c, rows, c.shape[1])) for name, c in columns.items()}
        return Cloud(Layout(points[rows]), fields)

    return Arrangement([as_time(time) for time in times], cloud)


def _without_repeats(rows: np.ndarray, points: np.ndarray, columns: dict[str, np.ndarray], label: str) -> np.ndarray:
    """The rows in their own order, without second copies of a point."""
    ordered = rows[np.lexsort(points[rows].T)]
    repeat = (points[ordered[1:]] == points[ordered[:-1]]).all(axis=1)
    if not repeat.any():
        return rows
    copies, originals = ordered[1:][repeat], ordered[:-1][repeat]
    differ = any(not np.array_equal(c[copies], c[originals], equal_nan=True) for c in columns.values())
    # A seam repeats some points. Where all of them come twice, these are two snapshots.
    if differ and len(np.union1d(copies, originals)) == len(rows):
        raise InputError(f"{label} has two different snapshots at the same time. Remove or retime one.")
    return np.setdiff1d(rows, copies)


def _stacked(
    shape: tuple[int, ...],
    layout: Callable[[int], Layout],
    stored: Any,
    arrays: dict[str, Any],
    transposed: bool = False,
) -> Arrangement | None:
    """Steps from the arrays that hold values of `shape` for each time, or for a single time."""
    per_step = {name: _components(array.shape[1:], shape) for name, array in arrays.items()}
    lengths = [arrays[name].shape[0] for name, components in per_step.items() if components]
    count = max(lengths, default=0) if stored is None else len(stored)
    fitting = {name: n for name, n in per_step.items() if n and arrays[name].shape[0] == count}
    stacked = bool(fitting)
    if not stacked and (stored is None or len(stored) == 1):
        count, fitting = 1, {name: n for name, array in arrays.items() if (n := _components(array.shape, shape))}
    if not fitting:
        return None

    def values(name: str, step: int) -> np.ndarray:
        own = np.reshape(arrays[name][step if stacked else ...], (*shape, fitting[name]))
        return _flat(np.moveaxis(own.T, 0, -1) if transposed else own, ..., fitting[name])

    def cloud(step: int) -> Cloud:
        return Cloud(layout(step), {name: Column(n, partial(values, name, step)) for name, n in fitting.items()})

    stored = [None] * count if stored is None else stored
    return Arrangement([None if time is None else as_time(time) for time in stored], cloud)


def _components(found: tuple[int, ...], shape: tuple[int, ...]) -> int:
    """How many values a point has in an array shaped `found`; 0 if that does not fit `shape`."""
    found = _trimmed(found)
    if found == shape:
        return 1
    return found[-1] if found[:-1] == shape and found[-1] in (2, 3, 6, 9) else 0


def _trimmed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _common_shape(coordinates: list[np.ndarray]) -> tuple[int, ...]:
    """The shape that the coordinates share, constants aside; () if they share none."""
    shapes = {axis.shape for axis in coordinates if axis.ndim}
    return shapes.pop() if len(shapes) == 1 else ()


def _points(coordinates: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1).reshape(-1, 3)


def _flat(array: np.ndarray, index: Any, components: int) -> np.ndarray:
    return array[index].reshape(-1) if components == 1 else array[index].reshape(-1, components)
