"""A camera's counts are a power of the light, above a dark offset.

The flow carries any function of the dye as it carries the dye. So this matters only to diffusion, and to uneven light.
"""

from __future__ import annotations

from ..core.arrays import Array
from .declarations import Effect, State
from .lighting import UNEVEN_LIGHT
from .parameters import Number, Units

_FAINT = 0.3  # of the dye's spread. Fainter counts are mostly noise, and the power's slope has no bound there.


def _curve(s: State) -> dict[str, Array]:
    signal, steepness = s.concentration.value - s.black, (s.concentration.grad**2).sum(0)
    return {"curve": -s.diffusivity * (s.gamma - 1) * steepness * signal / (signal**2 + _FAINT**2)}


RESPONSE = Effect(
    when=("gamma", UNEVEN_LIGHT),
    parameters=(
        Number(
            "gamma",
            "The light is a camera's counts to this power: 2.2 in most video. A fit finds this out by itself too.",
            Units(),
            usual=lambda _: 1.0,
        ),
        Number(
            "dark_offset",
            "With gamma, the counts for no light at all.",
            Units(scalar=1),
            signed=True,
            usual=lambda _: 0.3,
        ),
    ),
    terms={"transport": _curve},
    corrections={"black": lambda s: s.black + s.dark_offset},
    # Where the data says nothing of them, they stay those of a linear camera.
    penalties={"response": lambda s: (s.gamma - 1) ** 2 + s.dark_offset**2},
)
