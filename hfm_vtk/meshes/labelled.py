"""Fields with named dimensions, as xarray and NetCDF hold them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..data.layout import Grid
from ..data.names import COORDINATES
from ..geometry.region import Region

COMPONENTS = ("component", "derivative")  # the further dimensions of vectors and gradients
_POINTS_ALONG = {2: 128, 3: 48}  # the longest side of a default grid, by dimension


class Places:
    """Points as the dimensions (z, y, x) where they fill a grid, and else as a list."""

    def __init__(self, points: np.ndarray) -> None:
        axes, indexes = zip(*(np.unique(column, return_inverse=True) for column in points.T))
        self.sizes, self._order = {"point": len(points)}, np.arange(len(points))
        self.coordinates = {name: (("point",), column) for name, column in zip(COORDINATES, points.T)}
        shape = [len(axis) for axis in axes[::-1]]
        if np.prod(shape, dtype=float) != len(points) or shape.count(1) > 1:
            return
        order = np.unique(np.ravel_multi_index(indexes[::-1], shape), return_index=True)[1]
        if len(order) == len(points):
            self.sizes, self._order = {name: size for name, size in zip("zyx", shape) if size > 1}, order
            along: list[Any] = [
                ((name,), own) if len(own) > 1 else ((), own[0]) for name, own in zip(COORDINATES, axes)
            ]
            self.coordinates = dict(zip(COORDINATES, along))

    def arranged(self, values: np.ndarray) -> np.ndarray:
        return values[self._order].reshape(*self.sizes.values(), *values.shape[1:])


def points_for(where: Any, region: Region) -> Any:
    """Of a grid over the region, of one with the axes that `where` holds by name, or `where` itself."""
    named = getattr(where, "coords", where)
    if where is not None and not hasattr(named, "keys"):
        return where
    sides, in_flow = np.ptp(region.bounds, axis=1), np.abs(region.frame.axes).max(0) > 1e-6
    if where is None and in_flow.sum() > region.frame.dimension:
        raise InputError("The flow lies in a tilted plane, which no grid along x, y and z fits. Give (n, 3) points.")
    counts = np.ceil(sides / sides.max() * _POINTS_ALONG[region.frame.dimension]).astype(int) + 1
    axes = [np.linspace(*ends, n) if own else [ends.mean()] for ends, n, own in zip(region.bounds, counts, in_flow)]
    given = [named[name] if where is not None and name in named else axis for name, axis in zip(COORDINATES, axes)]
    if max(map(np.ndim, given)) > 1:
        raise InputError("x, y and z are the axes of a grid. Give each as a list, or give (n, 3) points.")
    return Grid([np.unique(np.asarray(axis, float)) for axis in given]).points


def as_dataset(points: np.ndarray, times: Sequence[float], fields_at: Callable[[float], dict[str, np.ndarray]]) -> Any:
    import xarray

    places, steps = Places(points), [fields_at(time) for time in times]
    variables = {
        name: (
            ("time", *places.sizes, *COMPONENTS[: first.ndim - 1]),
            np.stack([places.arranged(step[name]) for step in steps]),
        )
        for name, first in steps[0].items()
    }
    components = COMPONENTS[: max(first.ndim for first in steps[0].values()) - 1]
    labels = {name: list(COORDINATES) for name in components}
    return xarray.Dataset(variables, {"time": list(times), **places.coordinates, **labels})
