"""What the stages of a fit leave behind, and the model that they add up to."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from ..model.window import Window
from .diagnosis import contradiction, doubts, upper_bound
from .measures import Measures
from .uncertainty import wholly_uncertain

FLUID = ("viscosity", "diffusivity")
_OVERTAKES = 0.3  # how far a fit must be before it is better than its scout


class Outcome(NamedTuple):
    window: Window
    facts: dict[str, Any]  # a survey's, with the stage's steps, done and history; ready for JSON

    @property
    def sizes(self) -> Measures:
        return Measures(**self.facts["measures"])


def assemble(
    snapshots: Snapshots, settings: Settings, outcomes: list[Outcome], stages: int, record: dict[str, Any]
) -> Model:
    """The best model so far, from the outcomes of the first of so many stages."""
    scouts, fits = outcomes[: stages // 2], outcomes[stages // 2 :]
    finished = len(outcomes) == stages and "error" in outcomes[-1].facts
    ahead = [fit for fit in fits if fit.facts["done"] > _OVERTAKES]
    best = ahead + scouts[len(ahead) :]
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
        elif fits:
            warnings.append(contradiction(name, fluid[name], *_learnt(name, scouts), scouts[0].facts["steps"]))
    expected_error = _root_mean([fit.facts["error"] ** 2 for fit in fits]) / speed if finished else None
    if expected_error is not None:
        warnings += doubts(residuals, expected_error, snapshots.dimension)
    record = {
        **record,
        "finished": finished,
        "steps": sum(part.facts["steps"] for part in fits or scouts),
        "windows": stages // 2,
        "inferred": inferred,
        "speed": speed,
        "size": size,
        "reynolds": speed * size / fluid["viscosity"],
        "peclet": speed * size / fluid["diffusivity"] if fluid["diffusivity"] else None,
        "misfit": _root_mean([part.sizes.misfit for part in best]),
        "residuals": residuals,
        "expected_error": expected_error,
        "warnings": [sentence for sentence in warnings if sentence],
    }
    windows = [
        part.window if "error" in part.facts else wholly_uncertain(part.window, part.sizes.velocity**0.5)
        for part in best
    ]
    return Model(snapshots.region, snapshots.times, windows, **fluid, record=record, history=_history(fits or scouts))


def _root_mean(squares: list[float]) -> float:
    return float(np.sqrt(np.mean(squares)))


def _learnt(name: str, outcomes: list[Outcome]) -> tuple[float, bool]:
    """The windows' middle value, and whether it is only an upper bound."""
    bounds = [upper_bound(name, part.facts, part.window.scales.diffusion) for part in outcomes]
    values = [part.facts[name] for part, bound in zip(outcomes, bounds) if bound is None]
    return float(np.median(values or [bound for bound in bounds if bound is not None])), not values


def _history(outcomes: list[Outcome]) -> dict[str, list[float]]:
    rows, before = [], 0
    for part in outcomes:
        rows += [{**row, "step": row["step"] + before} for row in part.facts["history"]]
        before += part.facts["steps"]
    return {name: [row[name] for row in rows] for name in rows[0]}
