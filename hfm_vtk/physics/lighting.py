"""A camera's fixed, uneven light, and its response: the light is a power of the counts above a dark offset.

They are taken out inside the equations. In the misfit, they and the dye could only move in step, and slowly.
The flow carries any function of the dye as it carries the dye, so the response matters only to diffusion and the light.
"""

from __future__ import annotations

from ..core.arrays import Array
from .declarations import Effect, Field, State
from .operators import Jet
from .parameters import Number, Units

UNEVEN_LIGHT = "a camera's frames, with no background under dark dye"


def _evenly_lit(s: State) -> Jet:
    """The dye behind a recording, in the recording's local units. The light is the logarithm of a gain."""
    recorded, light = s.concentration, s.light
    signal = recorded.value - s.black
    curvature = signal * ((light.grad * light.grad).sum(0) - light.lap) - 2 * (light.grad * recorded.grad).sum(0)
    return Jet(recorded.value, recorded.dt, recorded.grad - signal * light.grad, recorded.lap + curvature)


LIGHTING = Effect(
    when=(UNEVEN_LIGHT,),
    constants={"black": lambda scales: scales.black},
    fields=(Field("light", "lighting", steady=True),),
    # A light that was free to have any shape would explain the mean of the dye, and a slow flow the rest.
    penalties={"light": lambda s: s.light.lap**2 + (s.light.grad**2).sum(0)},
    corrections={"concentration": _evenly_lit},
)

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
