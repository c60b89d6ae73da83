"""The demo's picture. It is drawn on a bare Figure, so it needs no screen."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .picture_files import save_picture

if TYPE_CHECKING:
    from ...model.model import Model
    from ...synthetic.spectral import SolvedFlow


def save_comparison_picture(path: Path, flow: SolvedFlow, model: Model, errors: dict[str, float]) -> None:
    """The dye of a 2D flow halfway through, then the inferred and the true pressure under their streamlines."""
    step = len(flow.times) // 2
    time = flow.times[step]
    inferred = model.predict(flow.points, time, ["velocity", "pressure"])
    true = {"velocity": flow.velocity[step], "pressure": flow.pressure[step] - flow.pressure[step].mean()}

    figure = Figure(figsize=(12, 5.1), dpi=110, layout="constrained")
    dye_axes, *flow_axes = figure.subplots(1, 3)
    dye = _draw_scalar(dye_axes, flow, flow.concentration[step], cmap="magma")
    dye_axes.set_title(f"Given: {len(flow.times)} snapshots of dye")
    figure.colorbar(dye, ax=dye_axes, location="bottom", aspect=25, shrink=0.9, label=f"concentration at t = {time:g}")

    titles = [f"Inferred: velocity error {errors['velocity']:.1%}, pressure {errors['pressure']:.1%}", "True flow"]
    pressure_limit, top_speed = abs(true["pressure"]).max(), np.linalg.norm(true["velocity"], axis=1).max()
    for axes, fields, title in zip(flow_axes, (inferred, true), titles):
        image = _draw_scalar(axes, flow, fields["pressure"], cmap="RdBu_r", vmin=-pressure_limit, vmax=pressure_limit)
        _draw_streamlines(axes, flow, fields["velocity"] / top_speed)
        axes.set_title(title)
    label = "pressure, under streamlines whose width is the speed"
    figure.colorbar(image, ax=flow_axes, location="bottom", aspect=50, shrink=0.9, label=label)
    save_picture(path, figure)


def _as_rows(flow: SolvedFlow, values: np.ndarray) -> np.ndarray:
    return values.reshape(flow.grid_shape[1], flow.grid_shape[0])


def _draw_scalar(axes: Axes, flow: SolvedFlow, values: np.ndarray, **style: Any) -> Any:
    width, height, _ = flow.points[-1]
    axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(0, height), aspect="equal")
    x, y = (_as_rows(flow, flow.points[:, axis]) for axis in (0, 1))
    return axes.pcolormesh(x, y, _as_rows(flow, values), shading="gouraud", **style)


def _draw_streamlines(axes: Axes, flow: SolvedFlow, velocity: np.ndarray) -> None:
    x, y, u, v = (_as_rows(flow, vectors[:, axis]) for vectors in (flow.points, velocity) for axis in (0, 1))
    axes.streamplot(x, y, u, v, color="0.15", linewidth=0.2 + 1.6 * np.hypot(u, v), density=1.1, arrowsize=0.9)
