"""An unknown force drives the flow, as magnets do in a layer of salt water.

It is taken to be smooth and not to change with time. One that could be anything would make momentum say nothing.
"""

from __future__ import annotations

from .declarations import Effect, Field
from .parameters import Flag, Units

FORCING = Effect(
    when=("forced",),
    parameters=(Flag("forced", "An unknown force, which does not change with time, drives the flow."),),
    fields=(
        Field(
            "body_force",
            "force",
            Units(length=1, time=-2),
            vector=True,
            derivatives=False,
            steady=True,
            like="pressure",
            meaning="The force over density that --forced finds, less any gradient, which the pressure takes",
        ),
    ),
    terms={"momentum": lambda s: {"force": -s.body_force}},
    # The dye cannot tell a gradient in the force from one in the pressure. This leaves those to the pressure.
    penalties={"force": lambda s: s.body_force**2},
)
