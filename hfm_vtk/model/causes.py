"""The one likeliest reason for a poor fit, with its remedy, from what its record and history show."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .model import Model

CONTRADICTED = "The data contradicts"  # how the warning of a wrong viscosity or diffusivity begins

_EXPLAINED = 0.05  # a residual with which the equations hold
_FEWEST_STEPS = 1000  # in which the networks of a window form a flow
_STILL_FALLING, _STILL_DRIFTING = 0.7, 0.1  # the residual and the speed at the end, against those halfway
_CROSSED = 0.4  # continuity's residual against transport's, if the fluid leaves its plane
_FEWEST_VIEWS, _FEWEST_SNAPSHOTS = 3, 4


def main_residual(record: Mapping[str, Any]) -> tuple[str, float]:
    """The equation that ties the flow to the data, and its residual."""
    residuals = record.get("residuals", {})
    name = "transport" if "transport" in residuals else "continuity"
    return name, residuals.get(name, 0.0)


def likeliest_cause(model: Model) -> str:
    record = model.record
    for sentence in record["warnings"]:
        if sentence.startswith(CONTRADICTED):
            return sentence
    explained = main_residual(record)[1] < _EXPLAINED
    if _is_too_short(model, explained):
        return "Most likely the fit was too short: give it more --seconds or --steps, and this model as --start."
    return "Most likely " + (_why_uncertain(model) if explained else _why_unexplained(model))


def _is_too_short(model: Model, explained: bool) -> bool:
    record = model.record
    if "tiles" in record:
        # A fit on a grid ends by itself once it has converged.
        seconds, steps = (record["settings"].get(name) or np.inf for name in ("seconds", "steps"))
        if record["seconds"] < 0.5 * seconds and record["steps"] < 0.5 * steps:
            return False
    elif record["steps"] < _FEWEST_STEPS * len(model.windows):
        return True
    # Once the equations hold, only a speed that is still on its way shows that more is to come.
    column = model.history.get("speed" if explained else main_residual(record)[0], [])
    rows = np.array(column if "tiles" in record else column[-(len(column) // len(model.windows)) :])
    if len(rows) < 4:
        return True
    ratio = np.median(rows[len(rows) * 7 // 8 :]) / (np.median(rows[len(rows) * 3 // 8 : len(rows) * 5 // 8]) + 1e-300)
    return bool(abs(ratio - 1) > _STILL_DRIFTING if explained else ratio < _STILL_FALLING)


def _why_unexplained(model: Model) -> str:
    record, residuals = model.record, model.record["residuals"]
    planar = model.dimension == 2 and not model.parameters.get("slice")
    if "transport" not in residuals:
        if planar:
            return "the velocities are a slice through a 3D flow: measure in a plane that the flow stays in."
        return "the velocities' components or units do not match the coordinates: check --velocity-array."
    if record.get("large_steps"):
        return "the dye moves too far from one snapshot to the next: record more often."
    if model.views:
        return "the views disagree with each other or with the region: check their projections, and --region."
    if planar and ("tiles" in record or residuals["continuity"] > _CROSSED * residuals["transport"]):
        return "the data is a slice through a 3D flow: try --slice, or record a plane that the flow stays in."
    if not model.parameters.get("sources"):
        return "dye is fed or lost inside the region: try --sources, or leave that place out with --region."
    return "the signal is not proportional to the concentration: check for saturation, gamma and a background."


def _why_uncertain(model: Model) -> str:
    if "transport" not in model.record["residuals"]:
        return "the velocities cover too small a part of the region: cut it to them with --region."
    if len(model.times) < _FEWEST_SNAPSHOTS and not model.region.steady:
        return "so few snapshots show too little motion above their noise: give more, or ones further apart."
    if 0 < len(model.views) < _FEWEST_VIEWS and model.dimension == 3:
        return "so few views leave the depth open: add a view from another side, or give a --wall."
    return "the dye varies in too small a part of the region: cut to that with --region, give a --wall, or seed more."
