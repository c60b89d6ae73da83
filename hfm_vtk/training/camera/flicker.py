"""A lamp or an exposure that changes from frame to frame."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..tuning import camera as tuning
from .agreement import agreed
from .reel import block_sums, blurred, slopes_of


def flicker_of(pictures: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The logarithm of each picture's gain, and the value that no gain changes. None if the light is steady."""
    sums = np.array([_unexplained(*pair) for pair in pairwise(pictures)])
    (across, up), usual = sums.shape[-2:], float(np.nanmean(pictures))
    quarters = (2 * (np.arange(across)[:, None] >= across / 2) + (np.arange(up) >= up / 2)).ravel() == np.c_[:4]
    sums = sums.reshape(*sums.shape[:3], -1)
    steps, offset = np.zeros((len(sums), 1)), 0.0
    for _ in range(tuning.ROBUST_ROUNDS):
        signal = np.array([1, -offset, 0])
        power, product = np.einsum("i,j,tijb->tb", signal, signal, sums), np.einsum("i,tib->tb", signal, sums[:, 2])
        misses = (sums[:, 2, 2] - 2 * steps * product + steps**2 * power).clip(0)
        # Blank blocks have no miss, so it is those with light that say what is usual.
        floor = (power.sum(1) / (power / (misses + 1e-9 * power + 1e-300)).sum(1))[:, None]
        weights = 1 / (misses + floor + 1e-300)
        steps = ((weights * product).sum(1) / ((weights * power).sum(1) + 1e-300))[:, None]
        normal = np.einsum("tb,tijb->tij", weights, sums)
        factors = np.c_[steps, steps, np.ones_like(steps)]
        normal = np.einsum("ti,tj,tij->ij", factors, factors, normal)
        offset = offset_from(normal, usual)
    powers = quarters @ (weights * power).T
    parts = quarters @ (weights * product).T / (powers + 1e-300)
    # A steady trend alone is bleaching, which the fit finds.
    trend, (steps, share) = steps.mean(), agreed(parts - parts.mean(1, keepdims=True), powers)
    if share < tuning.FLICKER_AGREEMENT or steps.std() < tuning.LEAST_FLICKER:
        return None
    gains = np.r_[0, np.cumsum(2 * np.arctanh(((steps + trend) / 2).clip(-0.9, 0.9)))]
    return gains - gains.mean(), offset


def offset_from(normal: np.ndarray, usual: float) -> float:
    """From the products of (gain times light, gain, change): the light at which a change of gain changes nothing."""
    slope, constant = np.linalg.lstsq(*np.hsplit(np.nan_to_num(normal[:2]), [2]), rcond=1e-12)[0].ravel()
    return float(np.clip(-constant / (slope + 1e-300), *np.multiply([-1, 1], tuning.MOST_OFFSET * abs(usual))))


def _unexplained(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The products of light, 1 and change in each block, less what motion and diffusion explain: (3, 3, *blocks)."""
    light, change = blurred(np.array([(before + after) / 2, after - before], float), 0.7)
    columns = np.array([*slopes_of(light), ndimage.laplace(light), light, np.ones_like(light), change])
    columns = np.where(np.isfinite(columns).all(0), columns, 0)
    sums = np.moveaxis(block_sums(columns[:, None] * columns, tuning.BLOCK), (0, 1), (2, 3))
    moving, mixed, rest = sums[..., :3, :3], sums[..., :3, 3:], sums[..., 3:, 3:]
    ridge = (1e-6 * moving.trace(axis1=2, axis2=3)[..., None, None] + 1e-100) * np.eye(3)
    return np.moveaxis(rest - mixed.mT @ np.linalg.solve(moving + ridge, mixed), (2, 3), (0, 1))
