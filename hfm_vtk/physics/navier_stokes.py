"""An incompressible Newtonian fluid: u_t + (u·∇)u + ∇p − ν ∇²u = 0 and ∇·u = 0."""

from __future__ import annotations

from ..core.arrays import Array
from .declarations import Effect, Equation, Field, State
from .operators import carried_terms, divergence
from .parameters import Number, Units

# Diffusion that crosses a tenth of the region during the record: it comes from the data's own size and length.
USUAL_DIFFUSION = 0.03
PLANAR = "2D data"


def _momentum(s: State) -> dict[str, Array]:
    return {**carried_terms(s.velocity, s.velocity.value, s.viscosity), "pressure": s.pressure.grad[:, 0]}


NAVIER_STOKES = Effect(
    parameters=(
        Number(
            "viscosity",
            "Kinematic viscosity in the file's units, length^2/time, not Pa s. Water: 1e-6 in m and s, 1 in mm and s.",
            Units(length=2, time=-1),
            usual=lambda _: USUAL_DIFFUSION,
        ),
    ),
    fields=(
        Field("velocity", "flow", Units(length=1, time=-1), vector=True, like="speed"),
        Field("pressure", "flow", Units(length=2, time=-2), like="pressure"),
    ),
    equations=(
        Equation("momentum", steep="velocity"),
        # In a plain shear the divergence's own terms vanish.
        Equation("continuity", steep="velocity", size=lambda s: s.velocity.grad),
    ),
    terms={"momentum": _momentum, "continuity": lambda s: {"divergence": divergence(s.velocity)}},
)
