"""A light sheet through a 3D flow. What crosses the plane is not seen, so no equation holds exactly within it.

It adds no term: a term for what crosses could be anything. The equations are only weighed otherwise.
"""

from __future__ import annotations

from .declarations import Effect
from .navier_stokes import PLANAR
from .parameters import Flag
from .transport import SCALAR

CROSSING = Effect(
    when=("slice", PLANAR, SCALAR),
    parameters=(Flag("slice", "The data is a plane through a 3D flow. A fit finds this out by itself too."),),
)
