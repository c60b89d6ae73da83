"""Between the user's units and the networks' own, in which the data has mean 0 and spread 1."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.frame import Frame, principal_axes


@dataclass(frozen=True, eq=False)
class Scales:
    """A network's inputs are time and the coordinates along `axes`, each centred and over its own spread.

    Its outputs and the equations use one `length` for all axes, and `duration` for time.
    """

    centre: np.ndarray  # (3,)
    axes: np.ndarray  # (d, 3), orthonormal
    spreads: np.ndarray  # (d,)
    mid_time: float
    duration: float
    dye_mean: float = 0.0
    dye_spread: float = 1.0
    black: float = 0.0  # the networks' value for no light at all, if the lighting is learnt
    steady: bool = False  # if so, the networks are not told the time
    overall_mean: float = 0.0  # the networks' value for the dye's mean over all windows

    @classmethod
    def of(cls, frame: Frame, points: np.ndarray, time_span: tuple[float, float]) -> Scales:
        """From points spread evenly over the region. The dye's own scales are left to be filled in."""
        local = frame.local(points)
        centre = local.mean(0)
        turn = principal_axes(local - centre)
        spreads = ((local - centre) @ turn.T).std(0)
        if spreads[0] < 1.2 * spreads[-1]:  # a round region's principal axes are noise
            turn, spreads = np.eye(frame.dimension), local.std(0)
        first, last = time_span
        duration = (last - first) / math.sqrt(12)
        return cls(frame.world(centre), turn @ frame.axes, spreads, (first + last) / 2, duration)

    @property
    def dimension(self) -> int:
        return len(self.axes)

    @property
    def length(self) -> float:
        return float(np.exp(np.log(self.spreads).mean()))

    @property
    def size(self) -> float:
        """The side of a square or cube that spreads as far as the region does."""
        return self.length * math.sqrt(12)

    @property
    def speed(self) -> float:
        return self.length / self.duration

    @property
    def diffusion(self) -> float:
        return self.length * self.speed

    @property
    def directions(self) -> np.ndarray:
        """How fast the inputs change with time (row 0) and along each axis."""
        return np.diag(np.r_[not self.steady, self.length / self.spreads]).astype(np.float32)

    def inputs(self, points: np.ndarray, times: float | np.ndarray) -> np.ndarray:
        """(n, 1 + d). Offsets go in double precision, before float32 can lose a small region far from the origin."""
        inputs = np.empty((len(points), 1 + self.dimension), np.float32)
        inputs[:, 0] = 0 if self.steady else (times - self.mid_time) / self.duration
        inputs[:, 1:] = (points - self.centre) @ (self.axes.T / self.spreads)
        return inputs
