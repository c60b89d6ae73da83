"""Matrices that blur, interpolate, differentiate and average along one axis of a grid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn.functional import grid_sample

from ....geometry.lattice import cubic_stencil
from .products import across, tensor

_SLOPE, _CURVATURE = np.array([1, -8, 0, 8, -1]) / 12, np.array([-1, 16, -30, 16, -1]) / 12
_QUINTIC = np.array([1, 26, 66, 26, 1]) / 120  # the B-spline at whole numbers


def cell_edges(pixels: int, step: float, reach: float = 0.0) -> np.ndarray:
    """Of equal cells no wider than `step` that cover so many pixels, and `reach` more at each end."""
    return np.linspace(-0.5 - reach, pixels - 0.5 + reach, max(math.ceil((pixels + 2 * reach) / step), 4) + 1)


def centres(edges: np.ndarray) -> np.ndarray:
    return (edges[1:] + edges[:-1]) / 2


def even_places(size: Sequence[int], step: float, reach: float = 0.0) -> list[np.ndarray]:
    return [centres(cell_edges(pixels, step, reach)) for pixels in size]


def cell_means(values: Tensor, cells: Sequence[np.ndarray], places: Sequence[np.ndarray]) -> Tensor:
    """Of values at `places`, over the cells with these centres. The outer places stand for all that lies beyond."""
    matrices = []
    for middle, at in zip(cells, places):
        bounds, width = np.r_[-np.inf, centres(at), np.inf], middle[1] - middle[0]
        overlaps = np.minimum(middle[:, None] + width / 2, bounds[1:])
        overlaps -= np.maximum(middle[:, None] - width / 2, bounds[:-1])
        matrices.append(tensor(np.maximum(overlaps, 0) / width, values.device))
    return across(values, matrices)


@lru_cache(maxsize=64)
def blurring(count: int, width: float) -> np.ndarray:
    return _without_crumbs(ndimage.gaussian_filter1d(np.eye(count), max(width, 0.1), axis=0, mode="reflect"))


def blurred(values: Tensor, places: Sequence[np.ndarray], width: float) -> Tensor:
    return across(values, [tensor(blurring(len(at), width / (at[1] - at[0])), values.device) for at in places])


def differentiating(at: np.ndarray, order: int) -> np.ndarray:
    stencil = (_SLOPE, _CURVATURE)[order - 1] / (at[1] - at[0]) ** order
    return ndimage.correlate1d(np.eye(len(at)), stencil, axis=0, mode="reflect")


def interpolating(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(wanted, known): cubics through the nearest four of evenly spaced values."""
    first, weights = cubic_stencil((wanted - known[0]) / (known[1] - known[0]), len(known))
    matrix = np.zeros((len(wanted), len(known)))
    np.put_along_axis(matrix, first[:, None] + np.arange(4), weights.T, 1)
    return matrix


@lru_cache(maxsize=32)
def refining(pixels: int, blur: float, step: float) -> np.ndarray:
    """From pixels to the cells of `step`, blurred, such that linear interpolation there is as good as a quintic."""
    at = centres(cell_edges(pixels, step))
    taps = np.floor(at)[:, None] + np.arange(-2, 4)
    distance = np.abs(at[:, None] - taps)
    weights = sum(factor * np.maximum(reach - distance, 0) ** 5 for factor, reach in ((1, 3), (-6, 2), (15, 1))) / 120
    splines = np.zeros((len(at), pixels))
    mirrored = np.minimum(np.maximum(taps, -1 - taps), 2 * pixels - 1 - taps).astype(int)
    np.add.at(splines, (np.arange(len(at))[:, None], mirrored), weights)
    at_pixels = ndimage.correlate1d(np.eye(pixels), _QUINTIC, axis=0, mode="reflect")
    exact = splines @ np.linalg.solve(at_pixels, blurring(pixels, blur))
    # Linear interpolation adds a twelfth of the second difference on average, which would look like diffusion.
    return _without_crumbs(ndimage.correlate1d(exact, np.array([-1, 14, -1]) / 12, axis=0, mode="reflect"))


def _without_crumbs(matrix: np.ndarray) -> np.ndarray:
    """Products of tiny entries are subnormal, and those are slow."""
    return np.where(np.abs(matrix) < 1e-7, 0, matrix).astype(np.float32)


def look_up(values: Tensor, places: Sequence[np.ndarray], positions: Tensor) -> Tensor:
    """Linear interpolation of (n, channels, *places) at (n, d, *points)."""
    shares = [
        (along * float(2 / (at[-1] - at[0]))).sub_(float((at[-1] + at[0]) / (at[-1] - at[0]))).clamp_(-1, 1)
        for along, at in zip(positions.unbind(1), places)
    ]
    return grid_sample(values, torch.stack(shares[::-1], -1), align_corners=True)
