"""The light that a camera's frames were found to have, which the report shows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..geometry.lattice import Lattice


class Light(NamedTuple):
    origin: np.ndarray
    axes: np.ndarray
    spacing: float
    gain: np.ndarray  # (x, y): the logarithm of what was divided out before the fit, or NaN where there is no fluid
    left_out: np.ndarray  # (x, y): for what share of the frames
    times: np.ndarray
    flicker: np.ndarray  # the logarithm of the gain at those times

    @property
    def points(self) -> np.ndarray:
        return Lattice(self.origin, self.axes, self.spacing).points(self.gain.shape)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Light:
        origin, axes, spacing, gain, left_out, times, flicker = (arrays[name] for name in cls._fields)
        if (origin.shape, axes.shape, gain.ndim, gain.shape, times.shape) != (
            (3,),
            (2, 3),
            2,
            left_out.shape,
            flicker.shape,
        ):
            raise ValueError("the light is damaged")
        return cls(origin, axes, float(spacing), gain, left_out, times, flicker)
