"""What the pressure is measured in, and from."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..geometry.region import Region

AtPoints = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class PressureScale:
    """Without a density, stresses are over density. Without a reference point, the pressure's mean is 0.

    Each piece of the region has its own zero.
    """

    density: float | None = None
    reference: Any = None  # x, y and perhaps z

    def __post_init__(self) -> None:
        if self.density is not None:
            object.__setattr__(self, "density", positive(self.density, "The density"))
        if self.reference is not None:
            try:
                point = np.array(self.reference, float)
            except (TypeError, ValueError):
                point = np.empty(0)
            if point.shape not in ((2,), (3,)) or not np.isfinite(point).all():
                raise InputError(f"The pressure reference is {self.reference!r:.60}. Give a point as X,Y,Z.")
            object.__setattr__(self, "reference", tuple(point.tolist()))

    @property
    def factor(self) -> float:
        """From stresses over density to what is reported."""
        return self.density or 1.0

    def check(self, region: Region) -> None:
        """Refuse a reference point that is not in the region at all times, or that does not reach all of it."""
        if self.reference is None:
            return
        if len(self.reference) == 2 and region.frame.axes[:, 2].any():
            raise InputError("The pressure reference has no z, but the data is not in a plane of one z. Give X,Y,Z.")
        if not all(region.contains(self._point(region), time)[0] for time in region.times_of_shapes):
            raise InputError(
                f"The pressure reference {self.reference} is outside the region of the data ({region.in_words()}). "
                "Give a point that is in the fluid at all times."
            )
        if any(region.pieces(time).count > 1 for time in region.times_of_shapes):
            raise InputError(
                "The region has parts that do not touch, so no one point gives the pressure in all of them. "
                "Leave out the pressure reference, or fit one part with --region."
            )

    def levels(self, region: Region, time: float, pressure_at: AtPoints, valid_at: AtPoints) -> np.ndarray:
        """For each piece of the region, the pressure that counts as 0."""
        pieces, levels = region.pieces(time), np.zeros(1)
        if self.reference is None or pieces.count > 1:
            points = region.quadrature(time)
            piece = pieces.at(points)
            # Where the flow is not determined, its pressure must not shift that of the rest.
            valid = valid_at(points)
            counted = valid | (np.bincount(piece, valid) == 0)[piece]
            levels = np.bincount(piece, counted * pressure_at(points)) / np.bincount(piece, counted)
        if self.reference is not None:  # An older model may have one in spite of its pieces.
            levels[pieces.at(self._point(region))] = pressure_at(self._point(region))
        return levels

    def _point(self, region: Region) -> np.ndarray:
        return np.array([[*self.reference, region.frame.origin[2]][:3]])


def positive(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"{name} is {value!r:.40}. Give a positive number, in the units of the data.")
    return float(value)
