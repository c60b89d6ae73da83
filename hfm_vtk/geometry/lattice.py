"""A regular grid of square pixels or cubic voxels in the user's space, and values between its points."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

_LAGRANGE = np.linalg.inv(np.vander(np.arange(4.0), increasing=True)).T


class Lattice(NamedTuple):
    origin: np.ndarray  # (3,): the centre of the first pixel
    axes: np.ndarray  # (d, 3), orthonormal
    spacing: float

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ (self.axes.T / self.spacing)

    def points(self, shape: tuple[int, ...]) -> np.ndarray:
        """The centres of so many pixels, as (n, 3), the last axis running fastest."""
        return np.indices(shape).reshape(len(shape), -1).T @ (self.axes * self.spacing) + self.origin


def cubic_stencil(at: np.ndarray, count: int, dtype: type = np.float64) -> tuple[np.ndarray, np.ndarray]:
    """For (n,) fractional indices: the first of the nearest four of `count` points, and their weights (4, n)."""
    first = np.clip(np.floor(at) - 1, 0, count - 4).astype(np.intp)
    s: np.ndarray = (at - first).astype(dtype)
    return first, _LAGRANGE.astype(dtype) @ np.stack([np.ones_like(s), s, s * s, s * s * s])


def interpolate(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Cubic interpolation of (*grid, channels), with four or more points a side, at (n, d) fractional indices."""
    grid = np.array(values.shape[:-1])
    rows = values.reshape(-1, values.shape[-1])
    at = np.clip(at, -0.5, grid - 0.5)
    firsts, weights = zip(*(cubic_stencil(along, count, np.float32) for along, count in zip(at.T, grid)))
    strides = np.cumprod([1, *grid[:0:-1]])[::-1]
    corner, result = strides @ firsts, np.zeros((len(at), rows.shape[1]), np.float32)
    for offsets in product(range(4), repeat=len(grid) - 1):
        taps = corner[:, None] + (np.arange(4) + offsets @ strides[:-1])
        weight = weights[-1] * np.prod([along[k] for along, k in zip(weights, offsets)], axis=0)
        result += np.einsum("kn,nkc->nc", weight, rows.take(taps, axis=0).astype(np.float32, copy=False))
    return result
