"""The points that a fit draws its batches from, kept on the device and bounded in size."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...data.snapshots import Snapshots
from ...data.store import MOST_SAMPLES
from ...data.views import is_signed
from ...fields.scales import Scales
from ...observations.observation import Observation, Table
from ...observations.rays import Rays, ray_table
from ...observations.samples import ScalarSamples
from ...observations.velocities import Velocities, velocity_table
from ..assessment.diagnosis import has_dye, too_little_dye
from ..tuning import networks as tuning
from .neighbours import Finder, hot_samples, noise_of
from .strays import without_strays


class Drawn(NamedTuple):
    inputs: Tensor  # (..., n, 1 + d)
    values: Tensor  # (..., n, k)


class Pool:
    """Points, each with values and a span of time in which it holds."""

    def __init__(self, rows: Table, device: torch.device) -> None:
        inputs, lasting, values = rows
        self.device, self._inputs = device, inputs.shape[1]
        table = np.empty((len(inputs), 1 + self._inputs + values.shape[1]), np.float32)
        table[:, 0], table[:, 1 : 1 + self._inputs], table[:, 1 + self._inputs :] = lasting, inputs, values
        self._table = torch.from_numpy(table).to(device)

    def __len__(self) -> int:
        return len(self._table)

    @property
    def table(self) -> Table:
        lasting, inputs, values = np.split(self._table.cpu().numpy(), [1, 1 + self._inputs], axis=1)
        return Table(inputs, lasting[:, 0], values)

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
    observations: list[Observation]  # the data, and then what else is known
    tables: list[list[Pool]]  # of each. A batch takes as many rows from each of its tables, however long that is.
    held_out: Pool  # data that the fit never sees
    places: Pool
    box: np.ndarray  # (2, 1 + d): the least and greatest inputs
    most_noise: float  # a bound on the noise's share of the variance

    def draw(self, observation: int, shape: tuple[int, int], generator: torch.Generator) -> Drawn:
        """So many steps of about so many points from each table."""
        own = self.observations[observation]
        rows = shape[0], -(-shape[1] // own.points_a_row)
        batches = [pool.draw(rows, generator) for pool in self.tables[observation]]
        return _at_points(own, Drawn(*(torch.cat(parts, 1) for parts in zip(*batches))), generator)

    def draw_held_out(self, rows: int, generator: torch.Generator) -> Drawn:
        return _at_points(self.observations[0], self.held_out.draw((rows,), generator), generator)


def _at_points(observation: Observation, rows: Drawn, generator: torch.Generator) -> Drawn:
    count, device = observation.points_a_row, rows.inputs.device
    if count == 1:
        return rows
    offsets = torch.rand((*rows.inputs.shape[:-1], 1), generator=generator, device=device)
    return Drawn(observation.points(*rows, (torch.arange(count, device=device) + offsets) / count), rows.values)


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
    points, spans = snapshots.region.draw(tuning.PLACES, rng, span)
    geometry = scales or Scales.of(snapshots.region.frame, points, span)
    known = [part for own in snapshots.known if len((part := own.between(*span)).points)]
    observed: Observation
    if snapshots.has_scalar:
        scales, data = _of_the_scalar(snapshots, steps, times, diffusivity, geometry, is_final=bool(scales))
        observed, noise = ScalarSamples(), noise / scales.dye_spread**2
        if snapshots.views:
            observed, data, noise = _of_the_views(snapshots, span, scales)
    else:
        measured = without_strays(known.pop(0))
        speed = float(np.nansum(measured.velocity**2, axis=1).mean()) ** 0.5
        scales = replace(geometry, steady=True, duration=geometry.length / speed) if snapshots.steady else geometry
        observed, noise = Velocities(speed / scales.speed), snapshots.dimension * noise / speed**2
        data = velocity_table(measured, span, scales)
    count = len(data.inputs)
    held = np.zeros(count, bool)
    held[rng.choice(count, min(tuning.MOST_HELD_OUT, math.ceil(tuning.HELD_OUT * count)), replace=False)] = True

    starts, ends = scales.inputs(points, spans[:, 0]), scales.inputs(points, spans[:, 1])
    observations: list[Observation] = [observed]
    tables = [[Pool(data.take(~held), device)]]
    if known:
        weights = [1 if part.normals is None else tuning.SLIP_WEIGHT for part in known]
        observations.append(Velocities())
        tables.append([Pool(velocity_table(part, span, scales, own), device) for part, own in zip(known, weights)])
    return Pools(
        span,
        scales,
        observations,
        tables,
        Pool(data.take(held), device),
        Pool(Table(starts, ends[:, 0] - starts[:, 0], starts[:, :0]), device),
        np.array([starts.min(0), ends.max(0)]),
        noise,
    )


def _of_the_scalar(
    snapshots: Snapshots, steps: range, times: np.ndarray, diffusivity: float | None, scales: Scales, is_final: bool
) -> tuple[Scales, Table]:
    if snapshots.steady and diffusivity and not is_final:
        scales = replace(scales, steady=True, duration=scales.length**2 / (tuning.STEADY_PECLET * diffusivity))
    inputs, dye = _gather(snapshots, steps, times, scales)
    if len(steps) == len(snapshots) and not has_dye(dye, len(steps)):  # The plan has looked at shorter windows.
        raise too_little_dye()
    if not is_final:
        mean, spread = float(dye.mean()), float(dye.std())
        scales = replace(scales, dye_mean=mean, dye_spread=spread, black=((snapshots.black_level or 0) - mean) / spread)
    overall = (snapshots.describe()["concentration_mean"] - scales.dye_mean) / scales.dye_spread
    values = ((dye - scales.dye_mean) / scales.dye_spread)[:, None]
    return replace(scales, overall_mean=overall), Table(inputs, 0.0, values)


def _of_the_views(snapshots: Snapshots, span: tuple[float, float], scales: Scales) -> tuple[Rays, Table, float]:
    """With a bound on the noise's share of the variance."""
    views = snapshots.views
    table, unit = ray_table(views, snapshots.region, snapshots.axis, span, scales, tuning.MOST_RAYS)
    size, noise = float(table.values[:, 0].std()), np.mean([noise_of(view.frames) for view in views])
    firmness = 0 if is_signed([view.frames for view in views]) else tuning.POSITIVITY
    rays = Rays(size, tuning.POINTS_A_RAY, -scales.dye_mean / scales.dye_spread, firmness)
    return rays, table, float(noise) / (unit * size) ** 2


def _gather(snapshots: Snapshots, steps: range, times: np.ndarray, scales: Scales) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and values of the samples, or of a random share of them, less the hot ones."""
    total, finder = int(snapshots.counts[steps].sum()), Finder()
    inputs, values = [], []
    for step in steps:
        count = -(-MOST_SAMPLES * int(snapshots.counts[step]) // total)
        points, dye = snapshots.samples.draw(step, count) if total > MOST_SAMPLES else snapshots[step][1:]
        hot = hot_samples(points, dye, finder)
        inputs.append(np.delete(scales.inputs(points, times[step]), hot, 0))
        values.append(np.delete(dye, hot))
    return np.concatenate(inputs), np.concatenate(values)
