"""What a piece of physics declares. docs/code.md shows how to add one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

from ..core.arrays import Array
from .parameters import Parameter, Units

if TYPE_CHECKING:
    from ..fields.scales import Scales


class State(SimpleNamespace):
    """All that a term may use, by name and in the networks' units.

    A field is a `Jet`, or just its values (k, n) if it has no derivatives; `NAME_output` is its network's own.
    A parameter or a constant is (k, 1).
    """


class Field(NamedTuple):
    name: str
    network: str  # fields that name the same one share it
    units: Units = Units()
    vector: bool = False
    derivatives: bool = True
    steady: bool = False
    like: str | None = None  # "speed" or "pressure", if its size is to follow theirs as the fit finds them
    through: Callable[[Array], Array] = lambda output: (
        output
    )  # from the outputs to its values, if it has no derivatives
    meaning: str | None = None  # if users can ask a model for it


class Equation(NamedTuple):
    name: str
    steep: str  # the field where whose gradient is steep a network errs most in this equation
    exact: bool = True  # whether it involves no data
    size: Callable[[State], Array] | None = None  # to set its residual against, if not its terms


@dataclass(frozen=True, eq=False)
class Effect:
    """Part of a problem. It is there if all in `when` are: names of given parameters, or facts about the data."""

    when: tuple[str, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    constants: Mapping[str, Callable[[Scales], float]] = field(default_factory=dict)
    fields: tuple[Field, ...] = ()  # each replaces any earlier one of its name
    equations: tuple[Equation, ...] = ()
    # For each equation, its terms by name. They add up to its residual, and replace any earlier ones of their name.
    terms: Mapping[str, Callable[[State], Mapping[str, Array]]] = field(default_factory=dict)
    # Added to the loss at each point, with the weights of their names in the table of constants.
    penalties: Mapping[str, Callable[[State], Array]] = field(default_factory=dict)
    # What the terms are to see in place of a field.
    corrections: Mapping[str, Callable[[State], Array]] = field(default_factory=dict)
