"""What every kind of extent offers, in a frame's local coordinates."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ..frame import principal_axes

CHUNK = 1 << 16  # points handled at once, which bounds memory and stays in the processor's cache
_MOST_TRIES = 1 << 24
# Powers of the inverse of these roots of x^(d+1) = x + 1 step through the unit box most evenly.
_EVEN_RATIO = {2: 1.324717957244746, 3: 1.2207440846057596}


class Box(NamedTuple):
    """A parallelogram or parallelepiped: a corner, and the edges that leave it as rows."""

    corner: np.ndarray
    edges: np.ndarray

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        return (points - self.corner) @ np.linalg.inv(self.edges)

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        return unit @ self.edges + self.corner

    @classmethod
    def around(cls, points: np.ndarray) -> Box:
        """A tight box: along the frame's axes, unless the points' own axes give a clearly smaller one."""
        boxes = []
        for axes in np.eye(points.shape[1]), principal_axes(points - points.mean(0)):
            along = axes @ points.T
            boxes.append(cls(along.min(1) @ axes, np.ptp(along, axis=1)[:, None] * axes))
        upright, turned = (abs(np.linalg.det(box.edges)) for box in boxes)
        return boxes[int(turned < 0.9 * upright)]


class Shape(ABC):
    """The extent of the data at one time. Its body is where the data is; a margin around that also counts as in it."""

    box: Box  # holds the body

    @abstractmethod
    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which of the finite points are in the body or its margin."""

    @abstractmethod
    def in_body(self, points: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def volume(self) -> float:
        """Of the body."""

    @abstractmethod
    def outline(self) -> np.ndarray:
        """Points whose convex hull is that of the body, or holds it closely."""

    @abstractmethod
    def coarser(self) -> Shape:
        """A shape with less detail that covers this one."""

    def fill(self, count: int, unit_points: Callable[[int, int], np.ndarray]) -> np.ndarray:
        """The first `count` points in the body, of the sequence in its box that `unit_points(start, n)` gives."""
        share = np.clip(self.volume() / abs(np.linalg.det(self.box.edges)), 1e-6, 1)
        found = [np.empty((0, len(self.box.corner)))]
        missing, tried = count, 0
        while missing > 0:
            if missing == count and tried > _MOST_TRIES:
                raise InputError("The data covers almost none of its bounding box. Remove parts that lie far away.")
            batch = min(int(1.1 * missing / share) + 16, CHUNK)
            points = self.box.from_unit(unit_points(tried, batch))
            found.append(points[self.in_body(points)][:missing])
            missing -= len(found[-1])
            tried += batch
        return np.concatenate(found)


class PlainShape(Shape):
    """A shape that is stored as arrays of its own, and not as other shapes."""

    @abstractmethod
    def to_arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], dimension: int) -> PlainShape: ...


def even_points(start: int, count: int, dimension: int) -> np.ndarray:
    """Part of an endless sequence of points that fills the unit box evenly."""
    steps = _EVEN_RATIO[dimension] ** -np.arange(1.0, dimension + 1)
    return (0.5 + np.arange(start, start + count)[:, None] * steps) % 1


def checked(arrays: Mapping[str, np.ndarray], name: str, kind: str, *shape: int | None) -> np.ndarray:
    """A stored array, if it is finite and has this kind of dtype and this shape (None is any length)."""
    array = np.asarray(arrays[name])
    fits = array.ndim == len(shape) and all(want in (None, have) for want, have in zip(shape, array.shape))
    if array.dtype.kind != kind or not fits or not array.size or not np.isfinite(array).all():
        raise ValueError(f"the array {name!r} is damaged")
    return array


def checked_box(arrays: Mapping[str, np.ndarray], name: str, dimension: int) -> Box:
    rows = checked(arrays, name, "f", dimension + 1, dimension)
    if not 0 < abs(np.linalg.det(rows[1:])) < np.inf:
        raise ValueError(f"the region's array {name!r} spans no volume")
    return Box(rows[0], rows[1:])
