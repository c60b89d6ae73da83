"""The effects that apply to one fit, put together."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..core.arrays import Array
from ..core.errors import InputError
from .declarations import Effect, Equation, Field, State
from .effects import EFFECTS, PARAMETERS
from .operators import Jet
from .parameters import Parameter

if TYPE_CHECKING:
    from ..fields.scales import Scales


@dataclass(frozen=True)
class Problem:
    effects: tuple[Effect, ...]
    dimension: int

    @classmethod
    def of(cls, given: Collection[str], facts: Collection[str], dimension: int) -> Problem:
        """From the names of the given parameters, and the facts about the data."""
        require_needs_met(given, facts)
        return cls(tuple(effect for effect in EFFECTS if {*given, *facts}.issuperset(effect.when)), dimension)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for effect in self.effects for parameter in effect.parameters}

    @cached_property
    def equations(self) -> dict[str, Equation]:
        return {equation.name: equation for effect in self.effects for equation in effect.equations}

    @cached_property
    def penalties(self) -> dict[str, Callable[[State], Array]]:
        return {name: penalty for effect in self.effects for name, penalty in effect.penalties.items()}

    @cached_property
    def networks(self) -> dict[str, list[Field]]:
        """The fields of each, in the order of its outputs."""
        networks: dict[str, list[Field]] = {}
        for field in {field.name: field for effect in self.effects for field in effect.fields}.values():
            networks.setdefault(field.network, []).append(field)
        return networks

    def outputs(self, network: str) -> list[Field]:
        """The field that each output of a network belongs to."""
        return [field for field in self.networks[network] for _ in range(self.dimension if field.vector else 1)]

    def scaled(self, values: Mapping[str, Any], scales: Scales) -> dict[str, list[float]]:
        """These values of parameters, and the constants, in the networks' units."""
        constants = {name: [read(scales)] for effect in self.effects for name, read in effect.constants.items()}
        return {name: self.parameters[name].scaled(value, scales) for name, value in values.items()} | constants

    def state(self, blocks: Mapping[str, Array], values: Mapping[str, Array]) -> State:
        """From each network's outputs, (d + 3, k, n) or without derivatives (1, k, n), and the parameters' values."""
        state = State(**values)
        for network, fields in self.networks.items():
            outputs = self.outputs(network)
            for field in fields:
                own = blocks[network][:, outputs.index(field) :][:, : outputs.count(field)]
                setattr(state, field.name, Jet.of(own) if field.derivatives else field.through(own[0]))
                setattr(state, f"{field.name}_output", own[0])
        for effect in self.effects:
            for name, corrected in effect.corrections.items():
                setattr(state, name, corrected(state))
        return state

    def terms(self, state: State) -> dict[str, dict[str, Array]]:
        """Of each equation, by name."""
        terms: dict[str, dict[str, Array]] = {name: {} for name in self.equations}
        for effect in self.effects:
            for name, own in effect.terms.items():
                terms[name].update(own(state))
        return terms


def require_needs_met(given: Collection[str], facts: Collection[str] | None = None) -> None:
    """A parameter is never passed over in silence. Before the data is read, its facts are taken on trust."""
    for effect in EFFECTS:
        met = {*given, *(set(effect.when) - set(PARAMETERS) if facts is None else facts)}
        missing = [PARAMETERS[name].option if name in PARAMETERS else name for name in effect.when if name not in met]
        for parameter in effect.parameters:
            if missing and parameter.name in given:
                raise InputError(f"{parameter.option} needs {missing[0]}. Give that too, or leave it out.")
