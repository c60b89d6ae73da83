"""The kinds of parameter. An option, a keyword, a ParaView property and a line of the summary follow from each."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import InputError

if TYPE_CHECKING:
    from ..fields.scales import Scales

INFER = "infer"
Values = Mapping[str, Sequence[float]]  # by name, in the networks' units


class Units(NamedTuple):
    """The powers of length, time and the scalar's unit."""

    length: int = 0
    time: int = 0
    scalar: int = 0

    def of(self, scales: Scales) -> float:
        """The networks' unit, in the user's."""
        return scales.length**self.length * scales.duration**self.time * scales.dye_spread**self.scalar


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    meaning: str  # its help text

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def inferable(self) -> bool:
        return False

    def checked(self, value: Any) -> Any:
        """From what a user gave, as text or not, a value that is ready for JSON."""
        raise NotImplementedError

    def scaled(self, value: Any, scales: Scales) -> list[float]:
        """Its components in the networks' units."""
        raise NotImplementedError

    def refusal(self, value: Any, wanted: str) -> InputError:
        return InputError(f"{self.option} is {value!r:.60}. Give {wanted}. {self.meaning}")


@dataclass(frozen=True, eq=False)
class Flag(Parameter):
    def checked(self, value: Any) -> bool:
        if value not in (True, False):
            raise self.refusal(value, "True or False")
        return bool(value)

    def scaled(self, value: bool, scales: Scales) -> list[float]:
        return []


@dataclass(frozen=True, eq=False)
class Number(Parameter):
    units: Units
    zero: bool = False  # whether it may be 0
    signed: bool = False  # or less
    # If it may be inferred, its usual size in the networks' units, from the given values. A signed one starts at 0.
    usual: Callable[[Values], float] | None = None

    @property
    def inferable(self) -> bool:
        return self.usual is not None

    def checked(self, value: Any) -> float | str:
        if self.inferable and isinstance(value, str) and value.strip().lower() == INFER:
            return INFER
        numbers = _numbers(value)
        if len(numbers) == 1 and (numbers[0] > 0 or self.signed or (self.zero and numbers[0] == 0)):
            return numbers[0]
        raise self.refusal(value, "a number" + ("" if self.signed else " of 0 or more" if self.zero else " above 0"))

    def scaled(self, value: float, scales: Scales) -> list[float]:
        return [value / self.units.of(scales)]


@dataclass(frozen=True, eq=False)
class Vector(Parameter):
    """Along the user's x, y and z. The equations get its part within the data's plane."""

    units: Units

    def checked(self, value: Any) -> list[float]:
        numbers = _numbers(value)
        if len(numbers) not in (2, 3) or not any(numbers):
            raise self.refusal(value, "its components as X,Y or X,Y,Z, not all 0")
        return [*numbers, 0.0][:3]

    def scaled(self, value: list[float], scales: Scales) -> list[float]:
        within = (scales.axes @ value).tolist()
        if math.hypot(*within) < 1e-3 * math.hypot(*value):
            raise InputError(f"{self.option} points across the data's plane, where it moves nothing. Leave it out.")
        return [component / self.units.of(scales) for component in within]


@dataclass(frozen=True, eq=False)
class Numbers(Parameter):
    """Several numbers above 0, or the name of a usual set of them."""

    parts: Mapping[str, Units]
    presets: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    @property
    def forms(self) -> list[str]:
        return [*self.presets, ",".join(self.parts).upper()]

    def checked(self, value: Any) -> list[float]:
        numbers = _numbers(self.presets.get(value.strip().lower(), value) if isinstance(value, str) else value)
        if len(numbers) != len(self.parts) or min(numbers) <= 0:
            raise self.refusal(value, f"{' or '.join(self.forms)}, all above 0")
        return numbers

    def scaled(self, value: list[float], scales: Scales) -> list[float]:
        return [number / units.of(scales) for number, units in zip(value, self.parts.values())]


def _numbers(value: Any) -> list[float]:
    """None at all unless every one is finite."""
    if isinstance(value, str):
        value = value.strip().strip("()[]").replace(",", " ").split()
    try:
        numbers = [float(part) for part in ([value] if isinstance(value, Real) else value)]
    except (TypeError, ValueError):
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
