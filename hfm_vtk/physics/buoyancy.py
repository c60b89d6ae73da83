"""Heat or salt drives the flow, in Boussinesq's approximation: the fluid feels −B (c − c₀) g."""

from __future__ import annotations

import math

from .declarations import Effect
from .parameters import Number, Units, Vector
from .transport import SCALAR

BUOYANCY = Effect(
    when=("gravity", SCALAR),
    parameters=(
        Vector("gravity", "Gravity in the file's units, which makes the scalar buoyant.", Units(length=1, time=-2)),
        Number(
            "expansion",
            "With gravity, the share by which the density falls for each unit of the scalar. Negative for salt.",
            Units(scalar=-1),
            signed=True,
            usual=lambda given: 1 / math.hypot(*given["gravity"]),
        ),
    ),
    terms={"momentum": lambda s: {"buoyancy": s.expansion * (s.concentration.value - s.usual_scalar) * s.gravity}},
)
