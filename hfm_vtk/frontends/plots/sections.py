"""Plane cuts through a model's region, on which pictures are drawn."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from ...core.errors import InputError
from ...model.model import Model

_POINTS_ALONG = 200  # the region's longest side
_FEWEST_POINTS = 24  # across a thin region


class Section(NamedTuple):
    """A grid in a plane. Along a world axis, its coordinate is that world coordinate."""

    axes: np.ndarray  # (2, 3)
    across: np.ndarray  # the coordinates of its columns
    up: np.ndarray  # and of its rows
    points: np.ndarray  # (rows * columns, 3)
    name: str  # where it cuts a 3D region

    @property
    def aspect(self) -> float:
        return float(np.ptp(self.up) / np.ptp(self.across))

    def rows(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(len(self.up), len(self.across))

    def in_plane(self, vectors: np.ndarray) -> list[np.ndarray]:
        return [self.rows(vectors @ axis) for axis in self.axes]

    def show(self, axes: Axes, values: np.ndarray, **style: Any) -> AxesImage:
        """Draw values at the points, with grey where they are NaN."""
        sides = [(line[0], line[-1], (line[1] - line[0]) / 2) for line in (self.across, self.up)]
        extent: Any = [edge for low, high, half in sides for edge in (low - half, high + half)]
        image = axes.imshow(self.rows(values), origin="lower", extent=extent, interpolation="bilinear", **style)
        labels = [_axis_name(axis) for axis in self.axes]
        axes.set(xlim=sides[0][:2], ylim=sides[1][:2], xlabel=labels[0], ylabel=labels[1], facecolor="0.85")
        axes.ticklabel_format(scilimits=(-2, 4))
        axes.locator_params(nbins=5)
        return image


def sections_of(model: Model, time: float, through: Any = None) -> list[Section]:
    """A 2D region's own plane, or the three planes through a point of a 3D one, by default near its middle."""
    region = model.region
    corners = np.stack(np.meshgrid(*region.bounds), axis=-1).reshape(-1, 3)
    if model.dimension == 2:
        return [_section(region.frame.axes, region.frame.origin, corners, "")]
    point = _middle(model, time) if through is None else _checked_point(model, time, through)
    return [
        _section(np.delete(np.eye(3), normal, axis=0), point, corners, f"{'xyz'[normal]} = {point[normal]:.4g}")
        for normal in (2, 1, 0)
    ]


def _section(axes: np.ndarray, point: np.ndarray, corners: np.ndarray, name: str) -> Section:
    coordinates = corners @ axes.T
    lows, highs = coordinates.min(0), coordinates.max(0)
    counts = np.maximum(np.round((highs - lows) / (highs - lows).max() * _POINTS_ALONG), _FEWEST_POINTS)
    across, up = (np.linspace(low, high, int(count)) for low, high, count in zip(lows, highs, counts))
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    return Section(axes, across, up, point + (grid - axes @ point) @ axes, name)


def _middle(model: Model, time: float) -> np.ndarray:
    """The middle of the bounds if it is in the region, as it need not be in a bent vessel, or else a point nearby."""
    middle = model.region.bounds.mean(1)
    if model.region.contains(middle[None], time)[0]:
        return middle
    inside = model.region.quadrature(time)
    # The median of many near points lies deeper than the nearest one, which is on the wall.
    near = inside[np.argsort(np.linalg.norm(inside - middle, axis=1))[: len(inside) // 10]]
    return near[np.linalg.norm(near - np.median(near, axis=0), axis=1).argmin()]


def _checked_point(model: Model, time: float, through: Any) -> np.ndarray:
    if np.isnan(model.predict([through], time, "velocity", anyway=True)["velocity"]).any():
        raise InputError(f"through={through} is outside the region ({model.region.in_words()}). Choose a point in it.")
    return np.array(through, np.float64)


def _axis_name(axis: np.ndarray) -> str:
    if axis.max() > 1 - 1e-9:
        return "xyz"[axis.argmax()]
    return "along ({:.2f}, {:.2f}, {:.2f})".format(*axis)
