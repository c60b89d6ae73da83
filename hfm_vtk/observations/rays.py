"""Sums of the scalar along rays, as a back-lit tank, smoke or an angiogram shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..data.views import View
from ..fields.scales import Scales
from ..geometry.axis import Axis
from ..geometry.rays import Chords, past_gaps
from ..geometry.region import Region
from .observation import Observation, Table


@dataclass
class Rays(Observation):
    """A row starts where its ray enters the fluid. Its values are the sum, the length, the span, breaks and gaps."""

    floor: float = -np.inf  # the network's value for no dye
    firmness: float = 0.0  # with which it is kept above that. Views alone would let false dye and negative dye cancel.

    network = "dye"

    def points(self, inputs: Array, values: Array, shares: Array) -> Array:
        shares = past_gaps(shares, values[..., 6::2], values[..., 7::2])
        points = inputs[..., None, :] + shares[..., None] * values[..., None, 2:6]
        return points.reshape(*inputs.shape[:-2], -1, inputs.shape[-1])

    def misfit(self, outputs: Array, values: Array) -> Array:
        return outputs.reshape(1, -1, self.points_a_row).mean(2) * values[1] - values[0]

    def cotangent(self, misfit: Array, outputs: Array, values: Array) -> Array:
        below = (outputs.reshape(1, -1, self.points_a_row) - self.floor).clip(None, 0) * (self.firmness / self.size)
        return ((below + (misfit * values[1])[..., None]) / self.points_a_row).reshape(1, -1)


def ray_table(
    views: Sequence[View], region: Region, axis: Axis | None, span: tuple[float, float], scales: Scales, most: int
) -> tuple[Table, float]:
    """Of so many rays at most, and the unit of its sums. About an axis each is turned, so one view is all views."""
    rng, chords = np.random.default_rng(0), [view.chords(region) for view in views]
    gaps = max(own.gaps.shape[1] for own in chords)
    usual = np.sqrt(np.mean(np.concatenate([own.lengths[own.lengths > 0] for own in chords]) ** 2))
    slack, inputs, values = 1e-6 * (span[1] - span[0]), [], []
    for view, own in zip(views, chords):
        frames = view.frames.reshape(len(view.times), -1)
        within = (span[0] - slack <= view.times) & (view.times <= span[1] + slack)
        known = np.flatnonzero(np.isfinite(frames) & (own.lengths > 0) & within[:, None])
        steps, rays = np.divmod(rng.permutation(known)[: most // len(views)], frames.shape[1])
        taken, times = _turned(own.take(rays), axis, rng), view.times[steps]
        inputs.append(scales.inputs(taken.starts, times))
        sums = (frames[steps, rays] - taken.lengths * scales.dye_mean) / (usual * scales.dye_spread)
        spans = scales.inputs(taken.starts + taken.spans, times) - inputs[-1]
        pairs = np.zeros((len(rays), gaps, 2))
        pairs[:, : taken.gaps.shape[1]] = np.stack([taken.breaks, taken.gaps], -1)
        values.append(np.c_[sums, taken.lengths / usual, spans, pairs.reshape(len(rays), 2 * gaps)].astype(np.float32))
    return Table(np.concatenate(inputs), 0.0, np.concatenate(values)), float(usual * scales.dye_spread)


def _turned(chords: Chords, axis: Axis | None, rng: np.random.Generator) -> Chords:
    if axis is None:
        return chords
    angles = rng.uniform(0, 2 * np.pi, len(chords.starts))
    return chords._replace(starts=axis.revolved(chords.starts, angles), spans=axis.turned(chords.spans, angles))
