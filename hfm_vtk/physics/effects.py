"""All the physics that there is. A new effect is listed here, and nowhere else."""

from __future__ import annotations

from .lighting import LIGHTING
from .navier_stokes import NAVIER_STOKES
from .transport import TRANSPORT

EFFECTS = (TRANSPORT, NAVIER_STOKES, LIGHTING)
PARAMETERS = {own.name: own for effect in (NAVIER_STOKES, *EFFECTS) for own in effect.parameters}  # the viscosity first
# Giving one of these turns its effect on. Any other is inferred if it is left out.
SWITCHES = {name for effect in EFFECTS for name in effect.when if name in PARAMETERS}
