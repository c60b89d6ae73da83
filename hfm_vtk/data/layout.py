"""Where samples lie. Steps on the same points share one layout, so its work is done once."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.frame import Frame
from ..geometry.shapes.cloud import shape_of_cloud
from ..geometry.shapes.grid import shape_of_grid
from ..geometry.shapes.shape import Shape
from .missing import NO_VALUE

_OUTLINE_POINTS = 500


class Layout:
    """A bare cloud of points. Subclasses know the cells around them."""

    half_thickness = 0.0
    cell_dimension = 0

    def __init__(self, points: np.ndarray, fixed_extent: bool = False) -> None:
        self.fixed_extent = fixed_extent  # Whether the extent stays as it is where values are missing.
        self.points = points
        self.points.flags.writeable = False

    @property
    def nbytes(self) -> int:
        return self.points.nbytes

    def reasons(self, missing: int) -> dict[str, int]:
        """Why so many of its points have no value, as far as that is known here."""
        return {NO_VALUE: missing}

    def outline(self, kept: np.ndarray | None) -> np.ndarray:
        """A few points that show which plane, if any, the samples `kept` (None for all) lie in."""
        return thinned(self.points if kept is None else self.points[kept])

    def shape(self, frame: Frame, kept: np.ndarray | None) -> Shape:
        """The extent that the samples `kept` (None for all) cover."""
        return shape_of_cloud(self.points if kept is None else self.points[kept], frame)


class Grid(Layout):
    """The points of x, y and z axis vectors, x running fastest."""

    def __init__(self, axes: list[np.ndarray]) -> None:
        self.axes = axes
        z, y, x = np.meshgrid(*axes[::-1], indexing="ij", copy=False)
        super().__init__(np.stack([x, y, z], axis=-1).reshape(-1, 3))

    @cached_property
    def spacing(self) -> np.ndarray | None:
        """The signed step along each axis, or None for a stretched grid."""
        steps = [(axis[-1] - axis[0]) / max(len(axis) - 1, 1) for axis in self.axes]
        for axis, step in zip(self.axes, steps):
            if np.abs(axis - axis[0] - step * np.arange(len(axis))).max() > 1e-3 * abs(step):
                return None
        return np.array(steps)

    def shape(self, frame: Frame, kept: np.ndarray | None) -> Shape:
        sizes = np.array([len(axis) for axis in self.axes])
        if self.spacing is None or (sizes > 1).sum() != frame.dimension:
            return super().shape(frame, kept)
        mask = np.ones(len(self.points), bool) if kept is None else kept
        steps = np.diag(self.spacing)[sizes > 1]
        return shape_of_grid(frame, self.points[0], steps, mask.reshape(tuple(sizes[::-1])).T.squeeze())


class Pixels(Grid):
    """A camera's grid. There is fluid behind a saturated pixel, so only a mask takes pixels out of the extent."""

    def __init__(self, axes: list[np.ndarray], seen: np.ndarray | None, fixed_extent: bool) -> None:
        super().__init__(axes)
        self._seen, self.fixed_extent = seen, fixed_extent

    def reasons(self, missing: int) -> dict[str, int]:
        hidden = 0 if self._seen is None else int(np.count_nonzero(~self._seen))
        others = "saturated or unlit" if self.fixed_extent else f"saturated, {NO_VALUE}"
        return {"outside the mask or the picture": hidden, others: missing - hidden}

    def shape(self, frame: Frame, kept: np.ndarray | None) -> Shape:
        return super().shape(frame, self._seen if self.fixed_extent else kept)


class Samples(NamedTuple):
    """One step as it was read: a value, perhaps NaN, at each point of a layout, and the time stored with it."""

    layout: Layout
    values: np.ndarray
    time: float | None = None
    flagged: tuple[str, np.ndarray] | None = None  # Why the file itself turns some samples down, and which.


def thinned(points: np.ndarray) -> np.ndarray:
    """A seeded subset of the points that includes the extremes along each axis."""
    if len(points) <= _OUTLINE_POINTS:
        return points
    chosen = np.random.default_rng(0).integers(len(points), size=_OUTLINE_POINTS)
    return points[np.concatenate([chosen, points.argmin(0), points.argmax(0)])]
