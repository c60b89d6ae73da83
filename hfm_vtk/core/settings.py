"""What a user may set for a fit, checked once and before anything slow is loaded."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from numbers import Integral, Real

from .errors import InputError

_IN_FILE_UNITS = "a length squared over a time, in the file's units"


@dataclass(frozen=True)
class Settings:
    viscosity: float | None = None  # None to have it inferred
    diffusivity: float | None = None
    seconds: float | None = None
    steps: int | None = None
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        self._check_number("viscosity", f"the kinematic viscosity, {_IN_FILE_UNITS}")
        self._check_number("diffusivity", _IN_FILE_UNITS, zero=True)
        self._check_number("seconds", "the time that the fit may take")
        self._check_number("steps", "the number of optimiser steps", whole=True)
        self._check_number("seed", "which picks the random start", whole=True, zero=True)
        if self.seconds is not None and self.steps is not None:
            raise InputError("--seconds and --steps both set the length of the fit. Give only one of them.")
        if self.device is not None and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", str(self.device)):
            raise InputError(f"--device is {self.device!r}. Choose cpu, cuda, cuda:N or mps.")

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
