"""Velocities that are known at points, wholly or in some components: on walls, or from measurements."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Array
from ..data.known import KnownVelocity
from ..fields.scales import Scales
from .observation import Observation, Table


class Velocities(Observation):
    network = "flow"

    def misfit(self, outputs: Array, values: Array) -> Array:
        velocity = outputs[:-1]
        rows = values.reshape(len(velocity) + 1, *velocity.shape)
        return (rows[1:] * velocity).sum(1) - rows[0]


def velocity_table(known: KnownVelocity, span: tuple[float, float], scales: Scales, weight: float = 1) -> Table:
    """Its values are the velocity along the networks' axes and the projection onto what was measured, both weighted."""
    starts = scales.inputs(known.points, span[0] if known.times is None else known.times)
    lasting = scales.inputs(known.points, span[1])[:, 0] - starts[:, 0] if known.times is None else 0.0
    directions = known.directions()
    along, measured = directions @ scales.axes.T, directions @ np.nan_to_num(known.velocity / scales.speed)[..., None]
    values = weight * along.swapaxes(1, 2) @ np.concatenate([measured, along], axis=2)
    return Table(starts, lasting, values.swapaxes(1, 2).reshape(len(starts), -1))
