"""What the parts of a fit say together of the fluid, the flow and how far it can be trusted."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...model.causes import main_residual
from ...model.summary import over_diffusion
from ...physics.effects import PARAMETERS
from ...physics.lighting import RESPONSE
from ...physics.problem import Problem
from ..settings import Settings
from ..tuning import checks
from .diagnosis import hidden_range, hides_viscosity, upper_bound
from .measures import Measures

FLUID = ("viscosity", "diffusivity")  # the parameters that are checked against the data even when they are given


class Finding(NamedTuple):
    """Of one window or tile."""

    facts: dict[str, Any]  # its measures and, in the user's units, its fluid and error; and any objections
    speed: float  # the unit of its measures
    diffusion: float  # likewise

    @property
    def sizes(self) -> Measures:
        return Measures(**self.facts["measures"])


def summed_up(
    findings: list[Finding], problem: Problem, settings: Settings, size: float, finished: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters, and the entries for a model's record."""
    speed = _root_mean([part.sizes.velocity * part.speed**2 for part in findings]) or 1e-30  # of still fluid
    shares = [part.sizes.residuals() for part in findings]
    residuals = {name: _root_mean([share[name] ** 2 for share in shares]) for name in shares[0]}
    expected_error = _root_mean([part.facts["error"] ** 2 for part in findings]) / speed if finished else None
    values, inferred, warnings = {}, {}, []
    intervals: dict[str, list[float] | None] = {}
    doubt = math.hypot(checks.ERRORS_IN_INTERVAL * (expected_error or 0), main_residual({"residuals": residuals})[1])
    for name in filter(problem.parameters.__contains__, PARAMETERS):
        values[name] = settings.value(name)
        if values[name] is None:
            values[name], is_bound = learnt(name, findings)
            inferred[name] = "upper bound" if is_bound else "value"
            intervals[name] = [0.0, values[name]] if is_bound else _interval(name, values[name], findings, doubt)
            if PARAMETERS[name] in RESPONSE.parameters:  # these only make up for the camera, and trade with its light
                intervals[name] = None
            if name == "viscosity" and all(hides_viscosity(part.facts) for part in findings):
                inferred[name], intervals[name] = "undetermined", None
        elif sentences := [found[name] for part in findings if name in (found := part.facts.get("objections", {}))]:
            warnings.append(sentences[0])
    if finished and inferred.get("viscosity") == "undetermined":
        warnings.append("The viscosity is not determined, nor the pressure that balances it. Give --viscosity.")
    return values, {
        "inferred": inferred,
        "intervals": intervals,
        "speed": speed,
        "dye_speed": _root_mean([(part.sizes.least_speed() * part.speed) ** 2 for part in findings]),
        "size": size,
        "reynolds": over_diffusion(speed, size, values["viscosity"]),
        "peclet": over_diffusion(speed, size, values.get("diffusivity", 0)),
        "misfit": _root_mean([part.sizes.misfit for part in findings]),
        "residuals": residuals,
        "expected_error": expected_error,
        "warnings": warnings,
    }


def _interval(name: str, value: float, findings: list[Finding], doubt: float) -> list[float]:
    """From the flow's own `doubt`, how much of the term the residual hides, and how far the parts disagree."""
    parts = [part for part in findings if name in part.facts]
    hidden = float(np.median([hidden_range(name, part.sizes, part.diffusion) for part in parts]))
    scatter = float(np.median([abs(part.facts[name] - value) for part in parts]))
    factor = 1 + math.hypot(doubt, math.hypot(hidden, scatter) / (abs(value) + 1e-300))
    return sorted([value / factor, value * factor])


def _root_mean(squares: list[float]) -> float:
    return float(np.sqrt(np.mean(squares)))


def learnt(name: str, findings: list[Finding]) -> tuple[float, bool]:
    """The parts' middle value, and whether it is only an upper bound."""
    findings = [part for part in findings if name in part.facts]  # an effect may be found only in a later window
    bounds = [upper_bound(name, part.facts[name], part.sizes, part.diffusion) for part in findings]
    values = [part.facts[name] for part, bound in zip(findings, bounds) if bound is None]
    return float(np.median(values or [bound for bound in bounds if bound is not None])), not values
