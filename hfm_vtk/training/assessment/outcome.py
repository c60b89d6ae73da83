"""What the stages of a fit leave behind, and the model that they add up to."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...model.model import Model
from ...model.window import Window
from ..job import Job
from ..settings import Settings
from ..setup.plan import Role
from ..tuning.checks import CLEARLY_BETTER
from .diagnosis import contradiction, poorly_explained
from .findings import FLUID, Finding, learnt, summed_up
from .measures import Measures
from .uncertainty import Probes, squared_errors, wholly_uncertain, with_uncertainty


class Outcome(NamedTuple):
    window: Window
    facts: dict[str, Any]  # an inspection's, with the stage's steps, done and history; ready for JSON
    trail: list[Window]  # the networks at earlier points of the stage

    @property
    def finding(self) -> Finding:
        return Finding(self.facts, self.window.scales.speed, self.window.scales.diffusion)

    @property
    def sizes(self) -> Measures:
        return self.finding.sizes


def judged(outcomes: dict[Role, Outcome], job: Job, inputs: np.ndarray) -> Outcome:
    """A window's fit with its uncertainty, from what the probes found."""
    fit, freed = outcomes[Role.FIT], outcomes.get(Role.FREED)
    objections = _contradictions(job.settings, fit, freed) if freed else {}
    if not job.snapshots.steady:  # where another speed would do as well
        objections = _from_the_residual(job.settings, fit) | objections
    rival = (freed or fit).window if objections or poorly_explained(fit.sizes.residuals()) else None
    values = job.settings.values(job.problem.parameters, fit.facts)
    probes = Probes(fit.trail, outcomes[Role.PERTURBED].window, rival)
    squares = squared_errors(fit.window, probes, inputs, job.problem, values)
    error = float(squares.mean()) ** 0.5 * fit.window.scales.speed
    facts = {**fit.facts, "error": error, "objections": objections}
    return Outcome(with_uncertainty(fit.window, inputs, squares, job.device), facts, [])


def _contradictions(settings: Settings, fit: Outcome, freed: Outcome) -> dict[str, str]:
    """A sentence for each given value that the data explains clearly better without."""
    before, after = (own.sizes.residuals().get("transport", own.sizes.misfit**0.5) for own in (fit, freed))
    if after > CLEARLY_BETTER * before:
        return {}
    given = {name: value for name in FLUID if (value := settings.value(name)) is not None}
    found = {name: contradiction(name, value, *learnt(name, [freed.finding])) for name, value in given.items()}
    return {name: sentence for name, sentence in found.items() if sentence}


def _from_the_residual(settings: Settings, fit: Outcome) -> dict[str, str]:
    """In a short fit the freed probe has too few steps to get far from a wrong diffusivity."""
    given, error = settings.diffusivity, fit.facts.get("diffusivity_error")
    if given is None or not error or given + error <= 0 or not poorly_explained(fit.sizes.residuals()):
        return {}
    sentence = contradiction("diffusivity", given, given + error, is_bound=False)
    return {"diffusivity": sentence} if sentence else {}


def assemble(job: Job, best: list[Outcome], record: dict[str, Any]) -> Model:
    """The model of these windows' fits."""
    findings, size = [part.finding for part in best], best[0].window.scales.size
    snapshots = job.snapshots
    parameters, found = summed_up(findings, job.problem, job.settings, size, record["finished"])
    record = {**record, "steps": sum(part.facts["steps"] for part in best), "windows": len(best), **found}
    record["undetermined"] = [
        {"span": list(part.window.span), "cause": cause} for part in best if (cause := part.facts.get("undetermined"))
    ]
    windows = [
        part.window if "error" in part.facts else wholly_uncertain(part.window, part.sizes.least_speed())
        for part in best
    ]
    # An unfinished fit of a long record is valid only as far as it has come.
    last = windows[-1].span[1]
    whole = record["finished"] or last == snapshots.times[-1]
    reached = snapshots if whole else snapshots.between(snapshots.times[0], last)
    return Model(reached.region, reached.times, windows, parameters, record=record, history=_history(best))


def _history(outcomes: list[Outcome]) -> dict[str, list[float]]:
    rows, before = [], 0
    for part in outcomes:
        rows += [{**row, "step": row["step"] + before} for row in part.facts["history"]]
        before += part.facts["steps"]
    return {name: [row[name] for row in rows] for name in rows[0]}
