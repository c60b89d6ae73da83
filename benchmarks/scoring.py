"""How far a model of the product is from a reference flow's truth. Errors are fractions."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from cases import Case
from scipy.stats import spearmanr

from hfm_vtk import Model
from hfm_vtk.model.outputs import FIELDS


def answers(model: Model, points: np.ndarray, time: float, fields: list[str]) -> dict[str, np.ndarray]:
    """As users get them. A point that is not valid counts as an answer of zero."""
    return {name: np.nan_to_num(values) for name, values in model.predict(points, time, fields).items()}


def score_model(model: Model, case: Case) -> dict[str, float]:
    flow = case.flow
    fields = ["velocity", "pressure", "concentration"] + ["velocity_gradient"] * bool(case.wall)
    errors = case.tools.score(flow, partial(answers, model, fields=fields))
    errors["valid_share"] = model.verdict.valid_share
    if "velocity_uncertainty" in FIELDS:
        errors.update(uncertainty_scores(model, flow))
    if case.wall and hasattr(model, "force") and find_spec("pyvista"):
        errors["force"] = force_error(model, case)
    return errors


def uncertainty_scores(model: Model, flow: dict[str, Any]) -> dict[str, float]:
    """The uncertainty's RMS over the true error's, and their rank correlation over all cells and truth times."""
    fields = ["velocity", "velocity_uncertainty"]
    found = [model.predict(flow["points"], time, fields, anyway=True) for time in flow["t"][flow["truth_steps"]]]
    velocity, expected = (np.array([step[name] for step in found]) for name in fields)
    actual = np.linalg.norm(velocity - flow["velocity"], axis=-1)
    ratio = np.sqrt((expected**2 @ flow["cell_size"]).sum() / (actual**2 @ flow["cell_size"]).sum())
    return {"uncertainty_ratio": float(ratio), "uncertainty_rank": float(spearmanr(expected, actual, axis=None)[0])}


def true_forces(flow: dict[str, Any]) -> np.ndarray:
    """(truth times, 3). The pressure's mean over the region is 0, as a model's is; on an open wall that matters."""
    pressure = flow["wall_pressure"] - np.average(flow["pressure"], 1, flow["cell_size"])[:, None]
    traction = flow["wall_shear_stress"] - pressure[..., None] * flow["wall_normals"]
    return np.einsum("tni,n->ti", traction, flow["wall_size"])


def force_error(model: Model, case: Case) -> float:
    import pyvista

    wall, true = pyvista.read(case.wall), true_forces(case.flow)
    found = np.array([model.anyway().force(wall, time) for time in case.flow["t"][case.flow["truth_steps"]]])
    return float(np.linalg.norm(found - true) / np.linalg.norm(true))
