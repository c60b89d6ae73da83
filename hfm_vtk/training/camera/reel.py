"""Snapshots from a camera as small pictures of the light that it got."""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage

from ...data.snapshots import Snapshots
from ...geometry.lattice import Lattice
from ..tuning.camera import WORKING_SIDE


def is_upright(snapshots: Snapshots) -> bool:
    """Whether the pixels are still in rows along x and columns along y, as they are unless a filter has moved them."""
    points = snapshots[len(snapshots) // 2].points
    gaps = [np.diff(np.unique(own)) for own in points[:, :2].T]
    return all(len(own) and own.min() > 0.9 * np.median(gaps[0]) for own in gaps) and not np.ptp(points[:, 2])


class Reel:
    """Pictures are (x, y), and NaN where nothing was seen."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots, self._black = snapshots, snapshots.black_level
        points = snapshots[len(snapshots) // 2].points
        pixel = min(float(np.diff(np.unique(own)).min(initial=np.inf)) for own in points[:, :2].T)
        low, high = snapshots.region.bounds[:2].T
        first = points[0, :2] + np.ceil((low - points[0, :2]) / pixel) * pixel
        counts = np.floor((high - first) / pixel + 1e-3).astype(int) + 1
        self._side = math.ceil(counts.max() / WORKING_SIDE)
        self.shape = tuple((-(-counts // self._side)).tolist())
        origin = np.r_[first + (self._side - 1) / 2 * pixel, points[0, 2]]
        self.lattice = Lattice(origin, np.eye(3)[:2], self._side * pixel)
        centres = self.lattice.points(self.shape)
        self.fluid = snapshots.region.contains(centres, snapshots.times[0], margin=False).reshape(self.shape)
        self._sign = 1 if self._black is None or snapshots.describe()["concentration_mean"] >= self._black else -1
        self._points: np.ndarray | None = None

    def light(self, values: np.ndarray) -> np.ndarray:
        return np.exp(-values) if self._black is None else self._sign * (values - self._black)

    def values(self, light: np.ndarray) -> np.ndarray:
        return -np.log(light.clip(1e-6)) if self._black is None else self._black + self._sign * light

    def cells(self, points: np.ndarray) -> np.ndarray:
        """The flat index of each point's place in a picture."""
        if points is not self._points:
            pixels = np.rint(self.lattice.to_pixels(points)).astype(np.intp)
            self._points, self._cells = points, np.ravel_multi_index(tuple(pixels.T), self.shape, mode="clip")
        return self._cells

    def picture(self, step: int) -> np.ndarray:
        points, values = self._snapshots.samples.with_gaps(step)
        cells, size = self.cells(points), math.prod(self.shape)
        sums = np.bincount(cells, self.light(values.astype(np.float32)), size)
        return (sums / np.bincount(cells, minlength=size)).astype(np.float32).reshape(self.shape)

    def at(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        """A smooth picture's values at the camera's own pixels."""
        if self._side == 1:
            return picture.ravel()[self.cells(points)]
        return ndimage.map_coordinates(picture, self.lattice.to_pixels(points).T, order=1, mode="nearest")


def block_sums(pictures: np.ndarray, side: int) -> np.ndarray:
    """Over the last two axes. What is left over at their ends is cut."""
    across, up = (size // side for size in pictures.shape[-2:])
    return (
        pictures[..., : across * side, : up * side].reshape(*pictures.shape[:-2], across, side, up, side).sum((-3, -1))
    )


def blurred(pictures: np.ndarray, width: float) -> np.ndarray:
    return ndimage.gaussian_filter(pictures, width, axes=(-2, -1), truncate=3, mode="nearest")


def slopes_of(pictures: np.ndarray) -> np.ndarray:
    return np.array(np.gradient(pictures, axis=(-2, -1)))
