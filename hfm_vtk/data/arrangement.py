"""Steps from named arrays: rows, grids or fixed points, as array files and tables hold them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from ..core.errors import InputError
from .cloud import Arrangement, Cloud, Column
from .layout import Grid, Layout
from .missing import with_nan
from .names import axis_of, is_counter, plain, time_names
from .rows import arrange_rows, axis_names, no_coordinates
from .times import as_time

_JOINT = ("points", "coordinates", "coords", "positions", "xyz", "xy", "x")
_OF_A_PICTURE = {"row": "y", "rows": "y", "height": "y", "col": "x", "column": "x", "columns": "x", "width": "x"}


def arrange(arrays: Mapping[str, Any], label: str, matlab: bool = False) -> Arrangement:
    """Find the steps in arrays that have a `shape` and a `dtype`, and load by `[...]` or one step along any axis.

    Arrays that name their axes as `dims`, as xarray's do, are believed. For others, where several orders fit,
    NumPy's custom decides, or with `matlab` MATLAB's.
    """
    stored, arrays = times_and_others(arrays)
    for turned in (matlab, not matlab):
        values = with_time_first(arrays, stored) if turned else dict(arrays)
        coordinates = _take_coordinates(values, label)
        for way in (partial(_as_grid, matlab=matlab), _as_fixed_points, _as_rows, _as_moving_points):
            found = way(coordinates, stored, values, label)
            if found is not None:
                return found
    shapes = ", ".join(f"{name} {arrays[name].shape}" for name in values) or "none"
    raise InputError(
        f"The arrays in {label} ({shapes}) do not fit its coordinates and times. Save rows of one length, "
        "points with values shaped (T, N), or axes with values shaped (T, ny, nx) or (T, nz, ny, nx)."
    )


def times_and_others(arrays: Mapping[str, Any]) -> tuple[np.ndarray | None, dict[str, Any]]:
    """The stored times, and the other arrays of numbers, with any named axes in the order time, z, y, x."""
    arrays = {name: array for name, array in arrays.items() if array.dtype.kind in "fiubmM"}
    time_name = find_time(arrays)
    places = _places_of_dimensions(arrays, time_name)
    for name, array in arrays.items():
        own = [places.get(dim, math.inf) for dim in getattr(array, "dims", ())]
        if min(own, default=math.inf) < math.inf:
            # Where no axis is named as the time, one that leads without a meaning stays in front.
            own[0] = 0 if own[0] == math.inf and 0 not in own else own[0]
            arrays[name] = _Turned(array, sorted(range(len(own)), key=own.__getitem__))
    stored = None if time_name is None else np.ravel(with_nan(arrays.pop(time_name)[...]))
    return stored, {name: array for name, array in arrays.items() if array.dtype.kind in "fiub"}


def _places_of_dimensions(arrays: Mapping[str, Any], time_name: str | None) -> dict[Any, int]:
    """A dimension is known by its own name, or by the coordinate that runs along it. Any others are components."""
    dims = {name: tuple(getattr(array, "dims", ())) for name, array in arrays.items()}
    named = [dim for own in dims.values() for dim in own if dim]
    coordinates = {name: own for name, own in dims.items() if axis_of(name) or plain(name) in _JOINT}
    axes = {dim: axis_of(str(dim)) or _OF_A_PICTURE.get(plain(str(dim))) for dim in named}
    axes.update({own[0]: axis_of(name) for name, own in coordinates.items() if len(own) == 1})
    places = {dim: 4 + named.index(dim) for own in coordinates.values() for dim in own if dim}
    places.update({dim: 1 + "zyx".index(axis) for dim, axis in axes.items() if dim and axis})
    along_time = dims.get(time_name or "", ())
    times = [dim for dim in named if time_names([str(dim)]) or is_counter(str(dim)) or along_time == (dim,)]
    return {**places, **dict.fromkeys(times, 0)}


def find_time(arrays: Mapping[str, Any]) -> str | None:
    """A capital T is the time only if it is a list, and not the only thing beside the coordinates."""
    alone = all(name == "T" or axis_of(name) or plain(name) in _JOINT for name in arrays)
    fitting = (
        name for name in time_names(arrays) if name != "T" or (len(_trimmed(arrays[name].shape)) < 2 and not alone)
    )
    return next(fitting, None)


def has_coordinates(arrays: Mapping[str, Any]) -> bool:
    return any(axis_of(name) or plain(name) in _JOINT for name in arrays)


class _Turned:
    """An array with its axes seen in another order."""

    def __init__(self, array: Any, order: list[int]) -> None:
        self._array, self._order = array, order
        self.dtype, self.shape = array.dtype, tuple(array.shape[axis] for axis in order)

    def __getitem__(self, step: Any) -> np.ndarray:
        if step is ...:
            return with_nan(self._array[...]).transpose(self._order)
        first, *others = self._order
        values = with_nan(self._array[(*[slice(None)] * first, step) if first else step])
        return values.transpose([axis - (axis > first) for axis in others])


def with_time_first(arrays: Mapping[str, Any], stored: np.ndarray | None) -> dict[str, Any]:
    """The arrays whose last axis is time, turned. A meshgrid that ends in as many points has fewer axes."""
    largest: Any = max((array.shape for array in arrays.values()), key=math.prod, default=())
    if len(largest) < 2:
        return dict(arrays)
    count = largest[-1] if stored is None else len(stored)
    most = max((len(array.shape) for array in arrays.values() if array.shape[-1:] == (count,)), default=0)
    turned = {
        name: _Turned(array, np.roll(range(len(array.shape)), 1).tolist())
        for name, array in arrays.items()
        if array.shape[-1:] == (count,) and len(array.shape) >= min(most, 3)
    }
    return {**arrays, **turned}


def _take_coordinates(arrays: dict[str, Any], label: str) -> list[np.ndarray]:
    """Remove and return x, y and z, with 0 for a missing one."""
    names = axis_names(arrays, label)
    if names.count(None) < 2:
        return [np.zeros(()) if name is None else _whole(arrays.pop(name)).squeeze() for name in names]
    joint = next((name for meaning in _JOINT for name in arrays if plain(name) == meaning), None)
    shape = () if joint is None else arrays[joint].shape
    axis = next((axis for axis in (-1, 0) if len(shape) > 1 and shape[axis] in (2, 3)), None)
    if joint is None or axis is None:
        raise no_coordinates(arrays, label)
    columns = list(np.moveaxis(_whole(arrays.pop(joint)), axis, 0))
    return [*columns, np.zeros(())][:3]


def _whole(array: Any) -> np.ndarray:
    return np.asarray(with_nan(array[...]), float)


def _as_grid(
    coordinates: list[np.ndarray], stored: Any, arrays: dict[str, Any], label: str, matlab: bool
) -> Arrangement | None:
    """Axis vectors, with values shaped (T, ny, nx) or (T, nz, ny, nx), or with x first where that alone fits."""
    axes = [np.atleast_1d(axis) for axis in coordinates]
    if any(axis.ndim > 1 or not ((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all()) for axis in axes):
        return None
    shape = tuple(len(axis) for axis in axes[::-1] if len(axis) > 1)
    layout = cache(partial(Grid, axes))
    # MATLAB's meshgrid gives (ny, nx, nz).
    orders: dict[int, list[tuple[int, ...]]] = {2: [(0, 1), (1, 0)], 3: [(1, 2, 0) if matlab else (0, 1, 2), (2, 1, 0)]}
    for order in orders.get(len(shape), ()):
        found = _stacked(tuple(shape[axis] for axis in order), lambda step: layout(), stored, arrays, order)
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
        name: np.reshape(with_nan(array[...]), (stored.size, -1))
        for name, array in arrays.items()
        if _trimmed(array.shape)[: len(shape)] == shape and len(_trimmed(array.shape)) <= len(shape) + 1
    }
    return arrange_rows(_points(coordinates), stored, columns, label) if columns else None


def _stacked(
    shape: tuple[int, ...],
    layout: Callable[[int], Layout],
    stored: Any,
    arrays: dict[str, Any],
    order: tuple[int, ...] = (),
) -> Arrangement | None:
    """Steps from the arrays that hold values of `shape` for each time, or for a single time.

    `order` gives each of their axes its place in the layout.
    """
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
        own = np.reshape(with_nan(arrays[name][step if stacked else ...]), (*shape, fitting[name]))
        own = np.moveaxis(own, range(len(order)), order)
        return own.reshape(-1) if fitting[name] == 1 else own.reshape(-1, fitting[name])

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
