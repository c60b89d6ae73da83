"""The scalar is fed in places, as by a nozzle, or is lost everywhere, as by bleaching or cooling.

A fit turns either on by itself where the data asks for it.
"""

from __future__ import annotations

from ..core.arrays import Array
from .declarations import Effect, Field
from .parameters import Flag, Number, Units
from .transport import SCALAR

_START, _UNIT = 0.5, 0.5  # the root for an output of 0, and the source for a root of 1


def _strength(output: Array) -> Array:
    """A cube, so that the network is smooth where the source is a narrow peak, and its ripples leave the rest at 0."""
    return _UNIT * (output + _START) ** 3


SOURCES = Effect(
    when=("sources", SCALAR),
    parameters=(Flag("sources", "The scalar is fed at unknown places. A fit finds this out by itself too."),),
    fields=(
        Field(
            "source",
            "source",
            Units(time=-1, scalar=1),
            derivatives=False,
            through=_strength,
            meaning="The rate at which the scalar is fed; 0 unless the fit found sources",
        ),
    ),
    terms={"transport": lambda s: {"source": -s.source}},
    # A source that was free to be anywhere would explain the dye with any flow. This prefers few and strong ones.
    penalties={"source": lambda s: ((s.source_output + _START) ** 2 + 0.1) ** 0.25},
)

DECAY = Effect(
    when=("decay", SCALAR),
    parameters=(
        Number(
            "decay",
            "The rate, 1/time, at which the scalar fades or cools. A fit finds this out by itself too.",
            Units(time=-1),
            signed=True,
            usual=lambda _: 0.1,
        ),
        Number(
            "mean_loss",
            "With decay, how fast the scalar is lost at its mean value. It sets the level that this tends to.",
            Units(time=-1, scalar=1),
            signed=True,
            usual=lambda _: 0.1,
        ),
    ),
    terms={"transport": lambda s: {"decay": s.decay * (s.concentration.value - s.usual_scalar) + s.mean_loss}},
)
