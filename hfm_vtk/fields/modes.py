"""A linear basis for the flow in one box of a grid: cosines in space and cubic B-splines in time.

Lengths are in pixels. The algebra is in operations that NumPy and PyTorch share.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array

_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6  # a row for each power


@dataclass(frozen=True)
class Modes:
    size: tuple[int, ...]  # of the box, whose pixels are centred at 0, 1, 2...
    margin: float  # the cosines are flat at their ends, so those lie this far outside the box
    cutoff: float  # the highest wave number, in radians a pixel
    duration: float
    intervals: int  # of the splines

    @property
    def dimension(self) -> int:
        return len(self.size)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a field's coefficients."""
        return self.intervals + 3, *(len(self.waves(axis)) for axis in range(self.dimension))

    def waves(self, axis: int) -> np.ndarray:
        step = math.pi / (self.size[axis] + 2 * self.margin)
        return np.arange(int(self.cutoff / step) + 2) * step

    def wave_vector(self) -> list[np.ndarray]:
        """Each component, shaped to multiply the coefficients."""
        return [k.astype(np.float32) for k in np.ix_(*map(self.waves, range(self.dimension)))]

    def in_space(self, axis: int, at: np.ndarray, sine: bool) -> np.ndarray:
        """(places, waves). The first sine would be zero, so it is a constant, which carries the mean flow."""
        angles = np.outer(at + 0.5 + self.margin, self.waves(axis))
        values = np.sin(angles) if sine else np.cos(angles)
        values[:, 0] = 1
        return values.astype(np.float32)

    def in_time(self, at: np.ndarray, rate: bool = False) -> np.ndarray:
        """(times, splines), or their rates of change."""
        pace = self.intervals / self.duration
        position = np.asarray(at, float) * pace
        first = np.clip(np.floor(position), 0, self.intervals - 1).astype(int)[:, None]
        share, power = position[:, None] - first, np.arange(4)
        powers = pace * power * share ** np.maximum(power - 1, 0) if rate else share**power
        values = np.zeros((len(position), self.intervals + 3))
        np.put_along_axis(values, first + power, powers @ _B_SPLINE, 1)
        return values


class Series(NamedTuple):
    """A field as coefficients (..., *waves), with the axes along which they multiply sines."""

    coefficients: Array
    sines: tuple[bool, ...]

    def derivative(self, axis: int, waves: Sequence[Array]) -> Series:
        factor = waves[axis] if self.sines[axis] else -waves[axis]
        return Series(self.coefficients * factor, tuple(sine != (k == axis) for k, sine in enumerate(self.sines)))


def planes(dimension: int) -> list[tuple[int, int]]:
    """The stream function and the vorticity have a component for each pair of axes: one in 2D, three in 3D."""
    return list(combinations(range(dimension), 2))


def velocity_series(stream: Array, mean: Array | None, waves: Sequence[Array]) -> list[Series]:
    """The curl of `stream` (planes, ..., *waves) plus a uniform flow (..., d). It has no divergence."""
    dimension = len(waves)
    parts: list[list[Array]] = [[] for _ in waves]
    for (i, j), component in zip(planes(dimension), stream):
        parts[i].append(component * -waves[j])
        parts[j].append(component * waves[i])
    velocity = []
    for axis, (first, *others) in enumerate(parts):
        coefficients: Array = sum(others, first)
        if mean is not None:
            coefficients[(..., *[0] * dimension)] += mean[..., axis]
        velocity.append(Series(coefficients, tuple(other != axis for other in range(dimension))))
    return velocity


def vorticity_series(stream: Array, waves: Sequence[Array]) -> list[Series]:
    """For each plane (i, j), du_j/dx_i - du_i/dx_j."""
    if len(waves) == 2:
        return [Series(stream[0] * (waves[0] ** 2 + waves[1] ** 2), (False, False))]
    velocity = velocity_series(stream, None, waves)
    halves = [(velocity[j].derivative(i, waves), velocity[i].derivative(j, waves)) for i, j in planes(3)]
    return [Series(plus.coefficients - minus.coefficients, plus.sines) for plus, minus in halves]
