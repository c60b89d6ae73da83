"""What the stages of a fit leave behind, and the model that they add up to."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from ..model.summary import over_diffusion
from ..model.window import Window
from .backend import Device
from .diagnosis import contradiction, doubts, poorly_explained, upper_bound
from .measures import Measures
from .plan import Role
from .uncertainty import squared_errors, wholly_uncertain, with_uncertainty

FLUID = ("viscosity", "diffusivity")


class Outcome(NamedTuple):
    window: Window
    facts: dict[str, Any]  # a survey's, with the stage's steps, done and history; ready for JSON
    trail: list[Window]  # the networks at earlier points of the stage

    @property
    def sizes(self) -> Measures:
        return Measures(**self.facts["measures"])


def judged(outcomes: dict[Role, Outcome], settings: Settings, inputs: np.ndarray, device: Device) -> Outcome:
    """A window's fit with its uncertainty, from what the probes found."""
    fit, freed = outcomes[Role.FIT], outcomes.get(Role.FREED)
    objections = _contradictions(settings, fit, freed) if freed else {}
    rival = (freed or fit).window if objections or poorly_explained(fit.sizes.residuals()) else None
    squares = squared_errors(
        fit.window, fit.trail, outcomes[Role.LURED].window, rival, inputs, fit.facts["diffusivity"]
    )
    error = float(squares.mean()) ** 0.5 * fit.window.scales.speed
    facts = {**fit.facts, "error": error, "objections": objections}
    return Outcome(with_uncertainty(fit.window, inputs, squares, device), facts, [])


def _contradictions(settings: Settings, fit: Outcome, freed: Outcome) -> dict[str, str]:
    """A sentence for each given value that the data explains clearly better without."""
    if freed.sizes.residuals()["transport"] > 0.9 * fit.sizes.residuals()["transport"]:
        return {}
    given = {name: value for name in FLUID if (value := getattr(settings, name)) is not None}
    found = {name: contradiction(name, value, *_learnt(name, [freed])) for name, value in given.items()}
    return {name: sentence for name, sentence in found.items() if sentence}


def assemble(snapshots: Snapshots, settings: Settings, best: list[Outcome], record: dict[str, Any]) -> Model:
    """The model of these windows' fits."""
    finished = record["finished"]
    speed = _root_mean([part.sizes.velocity * part.window.scales.speed**2 for part in best])
    size = best[0].window.scales.size
    residuals = {
        name: _root_mean([part.sizes.residuals()[name] ** 2 for part in best]) for name in best[0].sizes.residuals()
    }
    fluid, inferred, warnings = {}, {}, []
    for name in FLUID:
        fluid[name] = getattr(settings, name)
        if fluid[name] is None:
            fluid[name], is_bound = _learnt(name, best)
            inferred[name] = "upper bound" if is_bound else "value"
        elif sentences := [found[name] for fit in best if name in (found := fit.facts.get("objections", {}))]:
            warnings.append(sentences[0])
    expected_error = _root_mean([fit.facts["error"] ** 2 for fit in best]) / speed if finished else None
    if expected_error is not None:
        warnings += doubts(residuals, expected_error, snapshots.dimension)
    record = {
        **record,
        "steps": sum(part.facts["steps"] for part in best),
        "windows": len(best),
        "inferred": inferred,
        "speed": speed,
        "size": size,
        "reynolds": over_diffusion(speed, size, fluid["viscosity"]),
        "peclet": over_diffusion(speed, size, fluid["diffusivity"]),
        "misfit": _root_mean([part.sizes.misfit for part in best]),
        "residuals": residuals,
        "expected_error": expected_error,
        "warnings": warnings,
    }
    windows = [
        part.window if "error" in part.facts else wholly_uncertain(part.window, part.sizes.least_speed())
        for part in best
    ]
    # An unfinished fit of a long record is valid only as far as it has come.
    last = windows[-1].span[1]
    reached = snapshots if last == snapshots.times[-1] else snapshots.between(snapshots.times[0], last)
    return Model(reached.region, reached.times, windows, **fluid, record=record, history=_history(best))


def _root_mean(squares: list[float]) -> float:
    return float(np.sqrt(np.mean(squares)))


def _learnt(name: str, outcomes: list[Outcome]) -> tuple[float, bool]:
    """The windows' middle value, and whether it is only an upper bound."""
    bounds = [upper_bound(name, part.facts[name], part.sizes, part.window.scales.diffusion) for part in outcomes]
    values = [part.facts[name] for part, bound in zip(outcomes, bounds) if bound is None]
    return float(np.median(values or [bound for bound in bounds if bound is not None])), not values


def _history(outcomes: list[Outcome]) -> dict[str, list[float]]:
    rows, before = [], 0
    for part in outcomes:
        rows += [{**row, "step": row["step"] + before} for row in part.facts["history"]]
        before += part.facts["steps"]
    return {name: [row[name] for row in rows] for name in rows[0]}
