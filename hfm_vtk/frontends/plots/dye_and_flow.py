"""`hfm_vtk.plot` and `hfm_vtk.animate`: the dye beside the flow that was inferred from it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import SubFigure
from PIL.Image import Image
from scipy.spatial import KDTree

from ...core.errors import InputError
from ...data.snapshots import Snapshots
from ...data.views import View
from ...model.coverage import require_flow_at
from ...model.model import Model
from ..given import as_model
from .picture_files import ALARM, FILMS, PICTURES, Picture, checked_path, save_film, save_picture
from .sections import Section, sections_of
from .view_panels import ViewPanels, height_for

_MOST_FRAMES, _FEWEST_FRAMES = 120, 48
_SCALAR_TITLES = {"concentration": "Fitted dye", "pressure": "Pressure"}
_SIGNED = ("pressure", "vorticity", "q_criterion")
_COLOURS = ("velocity", *_SIGNED, "velocity_uncertainty")
_LIGHT = ListedColormap(colormaps["GnBu"](np.linspace(0, 0.8, 256)))  # Dark lines show on all of it.
_ARROWS_ALONG = 22
_TITLED_SHARE = 0.22  # of the width. A narrower panel has room only to say where it cuts.


def plot(
    model: Model | str | os.PathLike[str],
    path: str | os.PathLike[str] | None = None,
    *,
    time: float | None = None,
    snapshots: Snapshots | None = None,
    field: str = "velocity",
    through: Sequence[float] | None = None,
) -> Picture:
    """A Matplotlib figure of the dye beside the flow's streamlines. A 3D flow is shown in three planes.

    A fit to views has each above that, beside the fitted one, at the nearest frame that `snapshots` or the model holds.

    Args:
        model: A model, or its file.
        path: Where to save the picture too: .png, .pdf, .svg or .jpg.
        time: By default that of the middle snapshot.
        snapshots: The data, to show the measured dye in place of the fitted one.
        field: What colours the flow: the speed, "pressure", "vorticity", "q_criterion" or "velocity_uncertainty".
        through: In 3D, the point that the planes go through.
    """
    model = as_model(model)
    times = [model.times[len(model.times) // 2] if time is None else time]
    scene = _Scene(model, times, snapshots, field, through, model.views)
    target = None if path is None else checked_path(path, PICTURES, scene.inputs)
    scene.draw(times[0], streamlines=True)
    if target:
        save_picture(target, scene.figure)
    return scene.figure


def animate(
    model: Model | str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    times: Sequence[float] | None = None,
    fps: float = 12,
    snapshots: Snapshots | None = None,
    field: str = "velocity",
    through: Sequence[float] | None = None,
) -> Path:
    """Save a .gif or .mp4 film of what `plot` shows, with arrows, and return its path.

    It has a frame for each of `times`, by default up to 120 over the model's time span. Its colours keep one scale.
    A model holds only a few frames of its views, so those are in the film only if `snapshots` are given.
    """
    model = as_model(model)
    if not 0.1 <= fps <= 50:
        raise InputError(f"fps is {fps}. Give from 0.1 to 50 frames a second.")
    if times is None:
        # Measured dye exists at its own times only, whereas the fitted dye moves smoothly between them.
        count = min(len(model.times) if snapshots else max(len(model.times), _FEWEST_FRAMES), _MOST_FRAMES)
        times = np.linspace(*model.region.time_span, count).tolist()
    scene = _Scene(model, list(times), snapshots, field, through)
    target = checked_path(path, FILMS, scene.inputs)
    save_film(target, scene.frames(), fps)
    return target


class _Values(NamedTuple):
    dye: np.ndarray
    colour: np.ndarray
    velocity: np.ndarray


class _Scene:
    """A figure with a panel of dye and one of flow for each section, on scales that suit all the times."""

    def __init__(
        self,
        model: Model,
        times: list[float],
        snapshots: Snapshots | None,
        field: str,
        through: Any,
        views: Sequence[View] = (),
    ) -> None:
        _check(model, times, snapshots, field)
        self._model, self._times, self._field = model, times, field
        # The samples that come with views are a rough tomography, and no measurement.
        self._snapshots = None if snapshots and snapshots.views else snapshots
        views = snapshots.views if snapshots and snapshots.views else views
        self.inputs = snapshots.sources if snapshots else ()
        self._sections = sections_of(model, times[0], through)
        self._nearest: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._arrows: list[Any] = []
        self._scalar = "pressure" if model.diffusivity is None else "concentration"  # velocities alone have no dye
        shown = times if model.unchecked else [time for time in times if model.verdict.share_at(time)]
        some_times = {shown[round(k)] for k in np.linspace(0, len(shown) - 1, 7)}
        seen = [self._values(section, time) for section in self._sections for time in some_times]
        dye, colour, velocity = (np.concatenate(values) for values in zip(*seen))
        self._top_speed = float(np.nanpercentile(np.linalg.norm(velocity, axis=1), 99)) or 1.0
        self.figure, self._panels, above = _lay_out(self._sections, height_for(views) if views else 0)
        if model.unchecked and (model.verdict.failure or min(map(model.verdict.share_at, times)) < 1):
            fault = "the fit failed its checks" if model.verdict.failure else "some of this flow is not valid"
            self.figure.suptitle(f"Drawn anyway: {fault}", color=ALARM, weight="bold")
        self._views = ViewPanels(above, model, views, list(some_times)) if above else None
        low, high = np.nanpercentile(dye, [0.1, 99.9])
        self._dye = self._add_images(0, self._scalar, cmap="magma", vmin=low, vmax=high)
        top, signed = np.nanpercentile(abs(colour), 99.5), field in _SIGNED
        label = {"velocity": "speed", "vorticity": "vorticity, out of the picture"}.get(field, field.replace("_", " "))
        self._flow = self._add_images(1, label, cmap="coolwarm" if signed else _LIGHT, vmin=-top * signed, vmax=top)

    def _add_images(self, kind: int, label: str, **style: Any) -> list[Any]:
        panels = zip(self._sections, self._panels[kind])
        images = [section.show(axes, np.zeros(len(section.points)), **style) for section, axes in panels]
        last = self._panels[kind][-1]
        last.figure.colorbar(images[0], cax=last.inset_axes((1.04, 0, 0.04, 1)), label=label)
        return images

    def _values(self, section: Section, time: float) -> _Values:
        found = self._model.predict(section.points, time, [self._scalar, "velocity", self._field])
        dye, colour = found[self._scalar], found[self._field]
        if self._snapshots and self._snapshots.has_scalar:
            dye = np.where(np.isnan(dye), np.nan, self._measured(self._snapshots, section, time))
        if self._field == "vorticity":
            colour = colour @ np.cross(*section.axes)
        return _Values(dye, colour if colour.ndim == 1 else np.linalg.norm(colour, axis=1), found["velocity"])

    def _measured(self, snapshots: Snapshots, section: Section, time: float) -> np.ndarray:
        """The nearest sample's value, in the nearest snapshot."""
        snapshot = snapshots[_nearest_step(snapshots, time)]
        if section.name not in self._nearest or self._nearest[section.name][0] is not snapshot.points:
            self._nearest[section.name] = snapshot.points, np.asarray(KDTree(snapshot.points).query(section.points)[1])
        return snapshot.concentration[self._nearest[section.name][1]]

    def draw(self, time: float, streamlines: bool) -> None:
        data = self._snapshots
        dye_title = (
            _title("Measured dye", data.times[_nearest_step(data, time)])
            if data and data.has_scalar
            else _title(_SCALAR_TITLES[self._scalar], time)
        )
        if self._views:
            self._views.draw(time)
        while self._arrows:
            self._arrows.pop().remove()
        for section, dye, flow in zip(self._sections, self._dye, self._flow):
            values = self._values(section, time)
            has_room = 1 / section.aspect > _TITLED_SHARE * sum(1 / own.aspect for own in self._sections)
            for image, shown, title in (dye, values.dye, dye_title), (flow, values.colour, _title("Flow", time)):
                image.set_data(section.rows(shown))
                image.axes.set_title(", ".join(filter(None, [title * has_room, section.name])), fontsize=11)
            u, v = section.in_plane(values.velocity / self._top_speed)
            if streamlines:
                _draw_streamlines(flow.axes, section, u, v)
            else:
                self._arrows.append(_draw_arrows(flow.axes, section, u, v))

    def frames(self) -> Iterator[Image]:
        for time in self._times:
            self.draw(time, streamlines=False)
            yield self.figure.pixels()
            self.figure.set_layout_engine("none")  # Or the panels would shift with the lengths of their titles.


def _check(model: Model, times: list[float], snapshots: Snapshots | None, field: str) -> None:
    if field not in _COLOURS:
        raise InputError(f"Cannot colour the flow by {field!r}. Choose {', '.join(_COLOURS)}.")
    if snapshots is not None and not isinstance(snapshots, Snapshots):
        raise InputError(f"snapshots= is a {type(snapshots).__name__}. Get the snapshots from hfm_vtk.read.")
    if snapshots is not None and snapshots.dimension != model.dimension:
        raise InputError(
            f"The snapshots are {snapshots.dimension}D and the model is {model.dimension}D. "
            "Read them with the options of the fit."
        )
    if not times:
        raise InputError("times= is empty. Give at least one time.")
    for time in times:
        if not model.region.covers(time):
            first, last = model.region.time_span
            raise InputError(f"The model has no flow at time {time:g}. Choose a time from {first:g} to {last:g}.")
    require_flow_at(model, times)


def _lay_out(sections: list[Section], room_above: float) -> tuple[Picture, np.ndarray, SubFigure | None]:
    """The figure, its panels by dye or flow and then by section, and an area so many inches high above them.

    Long regions go one above the other.
    """
    aspects = np.clip([section.aspect for section in sections], 0.08, 1.6)
    if len(sections) == 1 and aspects[0] > 0.55:
        figure = Picture(figsize=(min(12, 4 + 8 / aspects[0]), 1 + 4.2 * min(aspects[0], 1)), layout="compressed")
        return figure, figure.subplots(1, 2).reshape(2, 1), None
    height = 9.6 * aspects[0] if len(sections) == 1 else 9 / (1 / aspects).sum()
    # Only a single grid of panels can be compressed.
    figure = Picture(figsize=(12, 2 * height + 2 + room_above), layout="constrained" if room_above else "compressed")
    above, below = (
        figure.subfigures(2, squeeze=False, height_ratios=[room_above, 2 * height + 2])[:, 0]
        if room_above
        else (None, figure)
    )
    return figure, below.subplots(2, len(sections), squeeze=False, width_ratios=list(1 / aspects)), above


def _draw_streamlines(axes: Any, section: Section, u: np.ndarray, v: np.ndarray) -> None:
    density = np.clip([1 / section.aspect, section.aspect], 0.35, 1) * (0.8 if section.name else 1.1)
    widths = 0.3 + 1.2 * np.nan_to_num(np.hypot(u, v)).clip(0, 1)
    axes.streamplot(section.across, section.up, u, v, color="0.1", linewidth=widths, density=density, arrowsize=0.8)


def _draw_arrows(axes: Any, section: Section, u: np.ndarray, v: np.ndarray) -> Any:
    gap = max(np.ptp(section.across), np.ptp(section.up)) / _ARROWS_ALONG
    gap = min(gap, np.ptp(section.across) / 6, np.ptp(section.up) / 6)
    strides = [max(1, round(gap / (line[1] - line[0]))) for line in (section.across, section.up)]
    columns, rows = (slice(stride // 2, None, stride) for stride in strides)
    arrows = section.across[columns], section.up[rows], u[rows, columns], v[rows, columns]
    return axes.quiver(*arrows, color="0.1", pivot="middle", units="xy", scale=0.8 / gap, width=0.08 * gap)


def _nearest_step(snapshots: Snapshots, time: float) -> int:
    return int(abs(snapshots.times - time).argmin())


def _title(what: str, time: float) -> str:
    return f"{what} at t = {time:.6g}"
