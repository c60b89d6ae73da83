"""All the physics that there is. A new effect is listed here, and nowhere else."""

from __future__ import annotations

from .buoyancy import BUOYANCY
from .crossing import CROSSING
from .forcing import FORCING
from .lighting import LIGHTING, RESPONSE
from .navier_stokes import NAVIER_STOKES
from .rheology import SHEAR_THINNING
from .sources import DECAY, SOURCES
from .steadiness import STEADINESS
from .thin_layers import DRAG, PLATES
from .transport import TRANSPORT

EFFECTS = (
    TRANSPORT,
    NAVIER_STOKES,
    RESPONSE,
    LIGHTING,
    STEADINESS,
    BUOYANCY,
    PLATES,
    DRAG,
    FORCING,
    SHEAR_THINNING,
    SOURCES,
    DECAY,
    CROSSING,
)
PARAMETERS = {own.name: own for effect in (NAVIER_STOKES, *EFFECTS) for own in effect.parameters}  # the viscosity first
# Giving one of these turns its effect on. Any other is inferred if it is left out.
SWITCHES = {own.name for effect in EFFECTS for own in effect.parameters if own.name in effect.when}
# The fields, beyond those of every flow, that users can ask a model for.
FURTHER_FIELDS = {field.name: field for effect in EFFECTS for field in effect.fields if field.meaning}
