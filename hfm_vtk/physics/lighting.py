"""A camera's fixed, uneven light.

It is taken out inside the equations. In the misfit, it and the dye could only move in step, and slowly.
"""

from __future__ import annotations

from .declarations import Effect, Field, State
from .operators import Jet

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
    corrections={"concentration": _evenly_lit},
)
