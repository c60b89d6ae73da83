"""The friction of the plates or the floor that hold a thin layer of fluid."""

from __future__ import annotations

from .declarations import Effect
from .navier_stokes import PLANAR
from .parameters import Number, Units

# The drag sets the pressure, and the dye cannot tell how strong it is. So the viscosity has to be given.
PLATES = Effect(
    when=("gap", "viscosity", PLANAR),
    parameters=(
        Number(
            "gap", "The distance between two plates that hold the fluid. The velocity is its mean across.", Units(1)
        ),
    ),
    terms={"momentum": lambda s: {"plates": 12 * s.viscosity / s.gap**2 * s.velocity.value}},
)

DRAG = Effect(
    when=("drag",),
    parameters=(
        Number(
            "drag",
            "The rate of a linear drag, 1/time, as in a shallow tank or a soap film.",
            Units(time=-1),
            zero=True,
            usual=lambda _: 0.1,
        ),
    ),
    terms={"momentum": lambda s: {"drag": s.drag * s.velocity.value}},
)
