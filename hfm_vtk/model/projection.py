"""What a camera would see of a model's dye, beside what it recorded."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.errors import InputError
from ..data.views import View

if TYPE_CHECKING:
    from .model import Model

_POINTS_A_RAY = 32
_RAYS_AT_ONCE = 2048


class FramePair(NamedTuple):
    """Each is (rows, columns), the top row first."""

    time: float
    recorded: np.ndarray
    fitted: np.ndarray

    @property
    def difference(self) -> np.ndarray:
        return self.fitted - self.recorded


class Projector:
    """Sums a model's dye along the rays of one view, which are traced once for all times."""

    def __init__(self, model: Model, view: int | View) -> None:
        self._model, self._view = model, view if isinstance(view, View) else _own_view(model, view)
        self._chords = self._view.chords(model.region)

    def fitted(self, time: float) -> np.ndarray:
        shape, lengths = self._view.frames.shape[1:], self._chords.lengths
        if not self._model.region.covers(time):
            return np.full(shape, np.nan)
        sums, hits = np.zeros(len(lengths)), np.flatnonzero(lengths)
        for start in range(0, len(hits), _RAYS_AT_ONCE):
            rays = hits[start : start + _RAYS_AT_ONCE]
            points = self._chords.take(rays).points(_POINTS_A_RAY).reshape(-1, 3)
            dye = self._model.evaluate(points, time, ["concentration"])["concentration"]
            sums[rays] = dye.reshape(len(rays), -1).mean(1) * lengths[rays]
        return sums.reshape(shape)

    def pair_near(self, time: float) -> FramePair:
        """The nearest frame that the model covers, and the fitted one at that frame's own time."""
        view = self._view
        steps = [step for step, own in enumerate(view.times) if self._model.region.covers(own)]
        if not steps:
            return FramePair(time, np.full(view.frames.shape[1:], np.nan), self.fitted(time))
        step = min(steps, key=lambda step: abs(view.times[step] - time))
        return FramePair(float(view.times[step]), view.frames[step], self.fitted(float(view.times[step])))


def _own_view(model: Model, index: int) -> View:
    if not model.views:
        raise InputError("This model has no views. They come from a fit to a views.json, or with --axisymmetric.")
    if not (isinstance(index, Integral) and 0 <= index < len(model.views)):
        raise InputError(f"The view is {index!r:.40}. Give its index, from 0 to {len(model.views) - 1}.")
    return model.views[index]
