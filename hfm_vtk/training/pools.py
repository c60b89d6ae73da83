"""The points that a fit draws its batches from, kept on the device and bounded in size."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.known import KnownVelocity
from ..core.scales import Scales
from ..core.snapshots import Snapshots
from ..core.store import MOST_SAMPLES
from .diagnosis import require_dye
from .neighbours import Finder, hot_samples

PLACES = 50_000  # in the region
HELD_OUT = 0.02  # of the samples, and no more than:
MOST_HELD_OUT = 20_000
_STEADY_PECLET = 30  # gives a steady flow a unit of time


class Drawn(NamedTuple):
    inputs: Tensor  # (..., n, 1 + d)
    values: Tensor  # (..., n, k)


class Pool:
    """Points, each with values and a span of time in which it holds."""

    def __init__(self, inputs: np.ndarray, lasting: np.ndarray | float, values: np.ndarray, device: torch.device):
        self.device, self._inputs = device, inputs.shape[1]
        table = np.empty((len(inputs), 1 + self._inputs + values.shape[1]), np.float32)
        table[:, 0], table[:, 1 : 1 + self._inputs], table[:, 1 + self._inputs :] = lasting, inputs, values
        self._table = torch.from_numpy(table).to(device)

    def __len__(self) -> int:
        return len(self._table)

    def draw(self, shape: tuple[int, ...], generator: torch.Generator) -> Drawn:
        return self.at(torch.randint(len(self), shape, generator=generator, device=self.device), generator)

    def at(self, rows: Tensor, generator: torch.Generator) -> Drawn:
        """These points, each at a random time within its span."""
        drawn = self._table.index_select(0, rows.flatten()).view(*rows.shape, -1)
        shares = torch.rand(rows.shape, generator=generator, device=self.device)
        drawn[..., 1].addcmul_(drawn[..., 0], shares)
        return Drawn(drawn[..., 1 : 1 + self._inputs], drawn[..., 1 + self._inputs :])


@dataclass
class Pools:
    """All that a window of time is fitted to."""

    span: tuple[float, float]
    scales: Scales
    samples: Pool
    held_out: Pool  # samples that the fit never sees
    places: Pool
    box: np.ndarray  # (2, 1 + d): the least and greatest inputs
    known: list[Pool]  # of velocities: three components, then for each 1 if it is known
    most_noise: float  # a bound on the noise's share of the variance
    unevenly_lit: bool

    def draw_known(self, shape: tuple[int, int], generator: torch.Generator) -> Drawn:
        """As many from each source of known velocities, however many points it has."""
        batches = [pool.draw(shape, generator) for pool in self.known]
        nothing = (torch.empty(shape[0], 0, k, device=self.places.device) for k in (self.box.shape[1], 6))
        return Drawn(*(torch.cat(parts, 1) for parts in zip(nothing, *batches)))


def fill_pools(
    snapshots: Snapshots,
    steps: range,
    times: np.ndarray,
    noise: float,
    diffusivity: float | None,
    device: torch.device,
    scales: Scales | None,
) -> Pools:
    """The same for any seed, so that fits are judged on the same samples. `scales` are those of an earlier model."""
    rng = np.random.default_rng(0)
    span = (float(snapshots.times[steps[0]]), float(snapshots.times[steps[-1]]))
    points, spans = snapshots.region.draw(PLACES, rng, span)
    geometry = scales or Scales.of(snapshots.region.frame, points, span)
    if snapshots.steady and diffusivity and not scales:
        geometry = replace(geometry, steady=True, duration=geometry.length**2 / (_STEADY_PECLET * diffusivity))
    inputs, dye = _gather(snapshots, steps, times, geometry)
    require_dye(dye, len(steps))
    mean, spread = float(dye.mean()), float(dye.std())
    black = ((snapshots.black_level or 0) - mean) / spread
    scales = scales or replace(geometry, dye_mean=mean, dye_spread=spread, black=black)
    values = ((dye - scales.dye_mean) / scales.dye_spread)[:, None]
    held = np.zeros(len(dye), bool)
    held[rng.choice(len(dye), min(MOST_HELD_OUT, math.ceil(HELD_OUT * len(dye))), replace=False)] = True

    starts, ends = scales.inputs(points, spans[:, 0]), scales.inputs(points, spans[:, 1])
    return Pools(
        span,
        scales,
        Pool(inputs[~held], 0, values[~held], device),
        Pool(inputs[held], 0, values[held], device),
        Pool(starts, ends[:, 0] - starts[:, 0], starts[:, :0], device),
        np.array([starts.min(0), ends.max(0)]),
        [_known(part, span, scales, device) for known in snapshots.known if len((part := known.between(*span)).points)],
        noise / scales.dye_spread**2,
        snapshots.black_level is not None and not snapshots.steady,
    )


def _gather(snapshots: Snapshots, steps: range, times: np.ndarray, scales: Scales) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and values of the samples, or of a random share of them, less the hot ones."""
    total, finder = int(snapshots.counts[steps].sum()), Finder()
    inputs, values = [], []
    for step in steps:
        count = -(-MOST_SAMPLES * int(snapshots.counts[step]) // total)
        points, dye = snapshots.draw(step, count) if total > MOST_SAMPLES else snapshots[step][1:]
        hot = hot_samples(points, dye, finder)
        inputs.append(np.delete(scales.inputs(points, times[step]), hot, 0))
        values.append(np.delete(dye, hot))
    return np.concatenate(inputs), np.concatenate(values)


def _known(known: KnownVelocity, span: tuple[float, float], scales: Scales, device: torch.device) -> Pool:
    starts = scales.inputs(known.points, span[0] if known.times is None else known.times)
    lasting = scales.inputs(known.points, span[1])[:, 0] - starts[:, 0] if known.times is None else 0
    values = np.c_[np.nan_to_num(known.velocity / scales.speed), np.isfinite(known.velocity)]
    return Pool(starts, lasting, values, device)
