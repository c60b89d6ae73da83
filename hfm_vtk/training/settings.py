"""What a user may set for a fit, checked once and before anything slow is loaded."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from ..core.errors import InputError
from ..physics.effects import PARAMETERS, SWITCHES
from ..physics.parameters import INFER
from ..physics.problem import require_needs_met


@dataclass(frozen=True)
class Settings:
    given: dict[str, Any] = field(
        default_factory=dict
    )  # parameters of the physics; INFER if only its effect is asked for
    seconds: float | None = None
    steps: int | None = None
    seed: int = 0
    device: str | None = None

    @classmethod
    def of(cls, **keywords: Any) -> Settings:
        given = {}
        for name, parameter in PARAMETERS.items():
            value = keywords.pop(name, None)
            value = None if value is None else parameter.checked(value)
            if value is not None and value is not False and (value != INFER or name in SWITCHES):
                given[name] = value
        require_needs_met(given)
        return cls(given, **keywords)

    def __post_init__(self) -> None:
        self._check_number("seconds", "the time that the fit may take")
        self._check_number("steps", "the number of optimiser steps", whole=True)
        self._check_number("seed", "which picks the random start", whole=True, zero=True)
        if self.seconds is not None and self.steps is not None:
            raise InputError("--seconds and --steps both set the length of the fit. Give only one of them.")
        if self.device is not None and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", str(self.device)):
            raise InputError(f"--device is {self.device!r}. Choose cpu, cuda, cuda:N or mps.")

    def value(self, name: str) -> Any:
        """Of a parameter; None if it is to be inferred."""
        return None if self.given.get(name) == INFER else self.given.get(name)

    def values(self, names: Iterable[str], found: Mapping[str, Any]) -> dict[str, Any]:
        """Of these parameters: as a fit has found them, or else as they were given."""
        return {name: found.get(name, self.value(name)) for name in names}

    @property
    def viscosity(self) -> float | None:
        return self.value("viscosity")

    @property
    def diffusivity(self) -> float | None:
        return self.value("diffusivity")

    def keywords(self) -> dict[str, Any]:
        """What `of` takes, ready for JSON."""
        others = {name: value for name, value in vars(self).items() if name != "given"}
        return {name: self.given.get(name) for name in PARAMETERS} | others

    def _check_number(self, name: str, meaning: str, *, whole: bool = False, zero: bool = False) -> None:
        value = getattr(self, name)
        if value is None:
            return
        number = float(value) if isinstance(value, Integral if whole else Real) else math.nan
        if not (math.isfinite(number) and (number > 0 or (zero and number == 0))):
            kind = f"a {'whole ' * whole}number {'of 0 or more' if zero else 'above 0'}"
            raise InputError(f"--{name} is {value!r}. Give {kind}: {meaning}.")
        # NumPy's scalars would not go into the model's JSON header.
        object.__setattr__(self, name, int(value) if whole else number)
