"""The light that a camera's frames were found to have, its flicker, and what was left out."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import SubFigure

from ...fields.network import Derivatives, blocks_of, propagate
from ...model.light import Light
from ...model.model import Model
from ...model.window import Window
from .sections import Section

_LEAST_RANGE = 5  # percent, so that even light looks even


def height_for(light: Light) -> float:
    """In inches."""
    return float(np.clip(2.6 * light.gain.shape[1] / light.gain.shape[0], 1.4, 3)) + 0.9


def draw_light(area: SubFigure, model: Model, light: Light) -> None:
    across, up = (
        axis @ light.origin + light.spacing * np.arange(count) for axis, count in zip(light.axes, light.gain.shape)
    )
    section = Section(light.axes, across, up, light.points.reshape(*light.gain.shape, 3).swapaxes(0, 1), "")
    lit, blind, flicker = area.subplots(1, 3)
    gain = light.gain.astype(float) + _learnt_gain(model, light)
    percent = 100 * np.exp(gain - np.nanmedian(gain))
    reach = max(np.nanpercentile(abs(percent - 100), 99.5), _LEAST_RANGE)
    left_out = np.where(np.isnan(gain), np.nan, 100 * light.left_out.astype(float))
    # A bubble covers any one place for a frame or two, and has to show beside a mark that covers it always.
    shares = {"cmap": "Reds", "norm": PowerNorm(0.5, 0, 100)}
    for axes, title, label, values, style in (
        (lit, "Light", "% of its median", percent, {"cmap": "gray", "vmin": max(100 - reach, 0), "vmax": 100 + reach}),
        (blind, "Left out" if light.left_out.any() else "Nothing left out", "% of the frames", left_out, shares),
    ):
        image = section.show(axes, values.T, **style)
        axes.set_title(title)
        area.colorbar(image, cax=axes.inset_axes((1.04, 0, 0.04, 1)), label=label)
    flicker.plot(light.times, 100 * np.expm1(light.flicker), color="0.2", lw=1)
    flicker.set(title="Flicker" if light.flicker.any() else "No flicker found", xlabel="time", ylabel="% of the light")
    flicker.grid(color="0.9")
    flicker.spines[["top", "right"]].set_visible(False)


def _learnt_gain(model: Model, light: Light) -> np.ndarray | float:
    """Its logarithm, as the mean over the windows. A fit on a grid keeps none."""
    gains = []
    for window in model.windows:
        if isinstance(window, Window) and "lighting" in window.networks:
            inputs = window.scales.inputs(light.points, window.scales.mid_time)
            stack = propagate(window.networks["lighting"], inputs, Derivatives(inputs[:0]))
            gains.append(blocks_of(stack, 1).reshape(light.gain.shape))
    return np.mean(gains, 0) if gains else 0.0
