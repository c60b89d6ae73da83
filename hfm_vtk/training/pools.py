"""The points that a fit draws its batches from, kept on the device and bounded in size."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.scales import Scales
from ..core.snapshots import Snapshots

MOST_SAMPLES = 6_000_000
REGION_POINTS = 200_000
HELD_OUT = 0.02  # of the samples, and no more than:
MOST_HELD_OUT = 20_000
END_EMPHASIS = 0.9


class Batch(NamedTuple):
    inputs: Tensor  # (..., n, 1 + d)
    values: Tensor  # (..., n, k)


def toward_ends(share: Tensor) -> Tensor:
    """Uniform numbers in [0, 1], crowded toward both ends: a fit has data on one side only there, and is at its worst."""
    return share.lerp(0.5 - 0.5 * torch.cos(math.pi * share), END_EMPHASIS)


class Pool:
    """Points in order of time, each with values and a span of time in which it holds."""

    def __init__(self, inputs: np.ndarray, lasting: np.ndarray | float, values: np.ndarray, device: torch.device):
        self._inputs = inputs.shape[1]
        table = np.empty((len(inputs), 1 + self._inputs + values.shape[1]), np.float32)
        table[:, 0], table[:, 1 : 1 + self._inputs], table[:, 1 + self._inputs :] = lasting, inputs, values
        self._table = torch.from_numpy(table).to(device)

    def draw(self, shape: tuple[int, ...], generator: torch.Generator) -> Batch:
        share = toward_ends(torch.rand(2, *shape, generator=generator, device=self._table.device))
        rows = (share[0] * len(self._table)).long().clamp_(max=len(self._table) - 1)
        drawn = self._table.index_select(0, rows.flatten()).view(*shape, -1)
        drawn[..., 1].addcmul_(drawn[..., 0], share[1])
        return Batch(drawn[..., 1 : 1 + self._inputs], drawn[..., 1 + self._inputs :])


@dataclass
class Pools:
    """All that a window of time is fitted to."""

    scales: Scales
    samples: Pool
    held_out: Pool  # samples that the fit never sees
    region: Pool
    box: np.ndarray  # (2, 1 + d): the least and greatest inputs
    known: list[Pool]  # of velocities: three components, then the weight of each

    def draw_known(self, shape: tuple[int, int], generator: torch.Generator) -> Batch:
        """As many from each source of known velocities, however many points it has."""
        batches = [pool.draw(shape, generator) for pool in self.known]
        nothing = (torch.empty(shape[0], 0, k, device=generator.device) for k in (self.box.shape[1], 6))
        return Batch(*(torch.cat(parts, 1) for parts in zip(nothing, *batches)))


def fill_pools(snapshots: Snapshots, steps: range, rng: np.random.Generator, device: torch.device) -> Pools:
    span = (float(snapshots.times[steps[0]]), float(snapshots.times[steps[-1]]))
    points, spans = snapshots.region.draw(REGION_POINTS, rng, span)
    order = np.argsort(spans[:, 0], kind="stable")
    points, spans = points[order], spans[order]

    kept = min(1.0, MOST_SAMPLES / snapshots.counts[steps].sum())
    geometry = Scales.of(snapshots.region.frame, points, span, np.zeros(1))
    inputs, dye = (np.concatenate(parts) for parts in zip(*(_some(snapshots, s, kept, geometry, rng) for s in steps)))
    scales = Scales.of(snapshots.region.frame, points, span, dye)
    values = ((dye - scales.dye_mean) / scales.dye_spread)[:, None]
    held = np.zeros(len(dye), bool)
    held[rng.choice(len(dye), min(MOST_HELD_OUT, math.ceil(HELD_OUT * len(dye))), replace=False)] = True

    starts, lasting = scales.inputs(points, spans[:, 0]), (spans[:, 1] - spans[:, 0]) / scales.duration
    box = np.array([starts.min(0), starts.max(0)])
    box[1, 0] = -box[0, 0]
    return Pools(
        scales,
        Pool(inputs[~held], 0, values[~held], device),
        Pool(inputs[held], 0, values[held], device),
        Pool(starts, lasting, starts[:, :0], device),
        box,
        [],
    )


def _some(
    snapshots: Snapshots, step: int, share: float, scales: Scales, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A share of one snapshot's samples, in random order."""
    time, points, dye = snapshots[step]
    rows = rng.choice(len(dye), math.ceil(share * len(dye)), replace=False)
    return scales.inputs(points[rows], time), dye[rows]
