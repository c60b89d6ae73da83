"""A scalar that the flow carries: c_t + u·∇c − D ∇²c = 0."""

from __future__ import annotations

from .declarations import Effect, Equation, Field
from .navier_stokes import USUAL_DIFFUSION
from .operators import carried_terms
from .parameters import Number, Units

SCALAR = "a concentration"

TRANSPORT = Effect(
    when=(SCALAR,),
    parameters=(
        Number(
            "diffusivity",
            "The tracer's diffusivity in the file's units, length^2/time.",
            Units(length=2, time=-1),
            zero=True,
            usual=lambda _: USUAL_DIFFUSION,
        ),
    ),
    constants={"usual_scalar": lambda scales: scales.overall_mean},
    fields=(Field("concentration", "dye", Units(scalar=1)),),
    equations=(Equation("transport", steep="concentration", exact=False),),
    terms={"transport": lambda s: carried_terms(s.concentration, s.velocity.value, s.diffusivity)},
)
