"""Each recorded view beside the fitted one, and their difference."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import SubFigure

from ...data.views import View
from ...model.model import Model
from ...model.projection import Projector

_KINDS = 3  # recorded, fitted, and their difference
_MOST_ROWS = 3  # More views than this stand side by side.
_WIDTH, _TALLEST, _TITLES = 9.8, 2.8, 0.45  # inches: for all panels of a row, of one panel, and above one
_LEAST_DIFFERENCE = 0.02  # of the sums' range, for the difference's colours


def height_for(views: Sequence[View]) -> float:
    """In inches."""
    rows, columns = _grid(len(views))
    aspect = max(view.frames.shape[1] / view.frames.shape[2] for view in views)
    return rows * (min(_WIDTH / columns * aspect, _TALLEST) + _TITLES) + 0.9 * (len(views) <= _MOST_ROWS)


def _grid(count: int) -> tuple[int, int]:
    return (count, _KINDS) if count <= _MOST_ROWS else (_KINDS, count)


class ViewPanels:
    """All views share their colours, which are chosen at `times` and then kept."""

    def __init__(self, area: SubFigure, model: Model, views: Sequence[View], times: Sequence[float]) -> None:
        self._projectors = [Projector(model, view) for view in views]
        self._pairs = {time: [own.pair_near(time) for own in self._projectors] for time in times}
        pairs = [pair for own in self._pairs.values() for pair in own]
        low, high = _range([own for pair in pairs for own in (pair.recorded, pair.fitted)])
        top = max(*np.abs(_range([pair.difference for pair in pairs])), _LEAST_DIFFERENCE * (high - low))
        sums: dict[str, Any] = {"cmap": "magma", "vmin": low, "vmax": high}
        styles = sums, sums, {"cmap": "coolwarm", "vmin": -top, "vmax": top}
        in_rows = len(views) <= _MOST_ROWS
        panels = area.subplots(*_grid(len(views)), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
        panels = panels if in_rows else panels.T
        self._images = [
            [axes.imshow(view.frames[0], **style) for axes, style in zip(own, styles)]
            for view, own in zip(views, panels)
        ]
        for axes in panels.flat:
            axes.set_facecolor("0.85")
        for kind, label in enumerate(["dye along the ray"] * 2 + ["difference"]):
            thickness = 0.04 * np.divide(*views[-1].frames.shape[:0:-1])
            place = (0, -1.6 * thickness, 1, thickness) if in_rows else (1.04, 0, 0.05, 1)
            bar = panels[-1, kind].inset_axes(place)
            side = "horizontal" if in_rows else "vertical"
            area.colorbar(self._images[-1][kind], cax=bar, label=label, orientation=side)

    def draw(self, time: float) -> None:
        pairs = self._pairs.get(time) or [own.pair_near(time) for own in self._projectors]
        for number, (pair, images) in enumerate(zip(pairs, self._images), 1):
            titles = f"View {number} at t = {pair.time:.4g}", f"Fitted view {number}", "Fitted − recorded"
            for image, shown, title in zip(images, (pair.recorded, pair.fitted, pair.difference), titles):
                image.set_data(shown)
                image.axes.set_title(title, fontsize=11)


def _range(pictures: Sequence[np.ndarray]) -> tuple[float, float]:
    values = np.concatenate([picture[np.isfinite(picture)] for picture in pictures])
    low, high = np.percentile(values, [0.1, 99.9]) if len(values) else (0, 0)
    return float(low), float(high)
