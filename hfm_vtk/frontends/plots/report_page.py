"""`hfm_vtk.report`: one page that says how far a model can be trusted."""

from __future__ import annotations

import os
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import SubFigure
from matplotlib.ticker import FuncFormatter

from ...core.atomic import replacing
from ...model.model import Model
from ...model.summary import parameter_in_words, warnings_in
from ...physics.effects import PARAMETERS
from ..given import as_model
from . import light_panels, view_panels
from .picture_files import ALARM, PICTURES, Picture, checked_path, save_picture
from .sections import Section, sections_of

_MAP_TIMES = 9
_LINE_WIDTH, _LINE_HEIGHT = 135, 0.2  # in characters, and in inches


def report(
    model: Model | str | os.PathLike[str],
    path: str | os.PathLike[str] | None = None,
    *,
    history: str | os.PathLike[str] | None = None,
) -> Picture:
    """A Matplotlib figure of a fit's errors, warnings, uncertainty and history, and of what its recording showed.

    Args:
        model: A model, or its file.
        path: Where to save the page too: .png, .pdf, .svg or .jpg.
        history: A .csv file for the history of the fit.
    """
    inputs = [Path(model)] if isinstance(model, (str, os.PathLike)) else []
    model = as_model(model)
    page_file = None if path is None else checked_path(path, PICTURES, inputs)
    history_file = None if history is None else checked_path(history, [".csv"], inputs)
    page = _draw_page(model.anyway(), inputs[0].name if inputs else "Inferred flow")
    if page_file:
        save_picture(page_file, page)
    if history_file:
        with replacing(history_file) as scratch:
            columns = np.array(list(model.history.values()), float).T
            np.savetxt(scratch, columns, "%.10g", ",", header=",".join(model.history), comments="")
    return page


def _draw_page(model: Model, title: str) -> Picture:
    facts = model.describe()
    sentences = warnings_in(facts)
    if facts["failure"]:
        sentences.insert(0, f"The fit failed its checks. {facts['failure']}")
    warnings, found, middle = (
        _listed(sentences),
        _listed(facts.get("recording", [])),
        model.times[len(model.times) // 2],
    )
    sections = sections_of(model, middle)
    map_height = np.clip(9.5 / sum(1 / section.aspect for section in sections), 1, 3.8) + 1.1
    heights = {
        "numbers": 2.1,
        "warnings": _text_height(warnings),
        "recording": _text_height(found) if found else 0,
        "light": light_panels.height_for(model.light) if model.light else 0,
        "views": view_panels.height_for(model.views) if model.views else 0,
        "maps": map_height,
        "curves": 3.2,
    }
    heights = {name: height for name, height in heights.items() if height}
    page = Picture(figsize=(11.5, sum(heights.values())), dpi=120, layout="constrained")
    areas = dict(zip(heights, page.subfigures(len(heights), squeeze=False, height_ratios=list(heights.values()))[:, 0]))
    _write_numbers(areas["numbers"], title, facts)
    _write(areas["warnings"], f"Warnings\n{warnings}" if warnings else "No warnings.", ALARM if warnings else "0.2")
    if found:
        _write(areas["recording"], f"Found in the recording\n{found}", "0.2")
    if model.light:
        light_panels.draw_light(areas["light"], model, model.light)
    if model.views:
        view_panels.ViewPanels(areas["views"], model, model.views, [middle]).draw(middle)
    maps = areas["maps"]
    if facts["expected_error"] is None:
        maps.text(0.5, 0.5, "The uncertainty is estimated at the end of a fit, so this model has none.", ha="center")
    else:
        _draw_uncertainty(maps, model, sections, facts["speed"])
    _draw_history(areas["curves"], model.history)
    return page


def _listed(lines: list[str]) -> str:
    return "\n".join(textwrap.fill(f"• {line}", _LINE_WIDTH, subsequent_indent="   ") for line in lines)


def _text_height(text: str) -> float:
    return 0.45 + _LINE_HEIGHT * len(text.splitlines())


def _write(area: SubFigure, text: str, colour: str) -> None:
    area.text(0.02, 0.95, text, va="top", color=colour, linespacing=1.35, parse_math=False)


def _write_numbers(area: SubFigure, title: str, facts: dict[str, Any]) -> None:
    first, last = facts["time_range"]
    state = "" if facts["finished"] else f" (unfinished: {facts['done']:.0%} of the fit)"
    fluid = ", ".join(parameter_in_words(name, facts) for name in PARAMETERS if name in facts)
    subtitle = (
        f"{facts['dimension']}D, {facts['snapshots']} snapshots from time {first:g} to {last:g}; {fluid}\n"
        f"RMS speed {facts['speed']:.3g}, size {facts['size']:.3g}; "
        f"{facts['steps']:,} steps in {facts['seconds']:.0f} s on {facts['device']}"
    )
    area.text(0.02, 0.93, title + state, size=15, weight="bold", va="top", parse_math=False)
    area.text(0.02, 0.76, subtitle, va="top", color="0.2", linespacing=1.35, parse_math=False)
    tiles = {
        "verdict": facts["verdict"],
        "of the region\nand time is valid": f"{facts['valid_share']:.0%}",
        "expected error\nof the velocity": _share(facts["expected_error"]),
        f"misfit of the\n{'concentration' if 'diffusivity' in facts else 'velocity'}": _share(facts["misfit"]),
        **{f"{name}\nresidual": _share(share) for name, share in facts["residuals"].items()},
        "Reynolds\nnumber": f"{facts['reynolds']:.3g}",
        "Péclet\nnumber": "∞" if facts["peclet"] is None else f"{facts['peclet']:.3g}",
    }
    if "diffusivity" not in facts:
        del tiles["Péclet\nnumber"]
    for place, (label, value) in enumerate(tiles.items()):
        left = 0.02 + 0.98 * place / len(tiles)
        area.text(left, 0.3, value, size=19, weight="normal" if place else "bold")
        area.text(left, 0.25, label, size=9.5, va="top", color="0.35")


def _share(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.2%}" if share < 0.01 else f"{share:.1%}"


def _draw_uncertainty(area: SubFigure, model: Model, sections: list[Section], speed: float) -> None:
    times = np.unique(np.linspace(*model.region.time_span, _MAP_TIMES))
    maps = []
    for section in sections:
        found = [model.predict(section.points, t, "velocity_uncertainty")["velocity_uncertainty"] for t in times]
        maps.append(100 / speed * np.ma.sqrt((np.ma.masked_invalid(found) ** 2).mean(0)).filled(np.nan))
    top = np.nanpercentile(np.concatenate(maps), 99)
    area.suptitle("Uncertainty of the velocity, RMS over time")
    panels = area.subplots(1, len(sections), squeeze=False, width_ratios=[1 / s.aspect for s in sections])[0]
    for axes, section, shown in zip(panels, sections, maps):
        image = section.show(axes, shown, cmap="YlOrRd", vmin=0, vmax=top)
        axes.set_title(section.name, fontsize=10)
    area.colorbar(image, cax=panels[-1].inset_axes((1.04, 0, 0.04, 1)), label="% of the RMS speed", extend="max")


def _draw_history(area: SubFigure, history: dict[str, list[float]]) -> None:
    errors, speeds = area.subplots(1, 2, width_ratios=[2, 1])
    for name in (name for name in history if name not in ("step", "seconds", "speed")):
        errors.plot(history["step"], history[name], ".-", ms=2, label=name, lw=2 if name == "misfit" else 1.2)
    errors.set(title="Misfit and residuals while training (running means)", xlabel="step", yscale="log")
    errors.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    errors.yaxis.set_minor_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%" * (f"{share:e}"[0] == "3")))
    errors.legend(frameon=False, ncols=2)
    speeds.plot(history["step"], history["speed"], ".-", ms=2, color="0.2")
    speeds.set(title="RMS speed, which should settle", xlabel="step", ylim=(0, None))
    for axes in (errors, speeds):
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
