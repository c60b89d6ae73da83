"""A flow that does not change, whatever the dye in it does."""

from __future__ import annotations

from .declarations import Effect
from .navier_stokes import NAVIER_STOKES

STEADY_FLOW = "a steady flow"

STEADINESS = Effect(when=(STEADY_FLOW,), fields=tuple(field._replace(steady=True) for field in NAVIER_STOKES.fields))
