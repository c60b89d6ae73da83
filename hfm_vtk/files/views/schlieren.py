"""Background-oriented schlieren. A displacement sums the scalar's gradient along a ray, so it is a view's slope."""

from __future__ import annotations

import numpy as np

from ...core.errors import InputError
from ...data.times import Clock
from ...geometry.poisson import integrated
from ..velocities import measurements, open_velocities
from .pictures import Film


def film_of_displacements(path: str, clock: Clock) -> Film:
    """From vectors on a grid, as PIV software writes them: x is the column, y the row, and v points down."""
    series, _ = open_velocities(path)
    found = [own for step in series.steps for own in measurements(step.load(), step, None)]
    found = [found[step] for step in clock.chosen([own.time for own in found])]
    order, times = clock.schedule([own.time for own in found], [f"A step of {path}"] * len(found), lambda *_: False)
    columns, rows = (np.unique(np.concatenate([own.points[:, axis] for own in found])) for axis in (0, 1))
    if min(len(columns), len(rows)) < 4 or len(columns) * len(rows) > 4 * max(len(own.points) for own in found):
        raise InputError(f"The displacements in {path} are not on a grid. Give one, with x and y in pixels.")

    def frame(step: int) -> np.ndarray:
        points, _, vectors = found[order[step]]
        slopes = np.zeros((2, len(rows), len(columns)))
        slopes[:, rows.searchsorted(points[:, 1]), columns.searchsorted(points[:, 0])] = np.nan_to_num(vectors[:, :2].T)
        right, down = slopes
        sums = integrated(
            (down[1:] + down[:-1]) / 2 * np.diff(rows)[:, None], (right[:, 1:] + right[:, :-1]) / 2 * np.diff(columns)
        )
        # The fluid at most of the picture's edge is taken to be undisturbed.
        return sums - np.median(np.r_[sums[0], sums[-1], sums[:, 0], sums[:, -1]])

    # Which way a pattern moves depends on the optics. What stands out from its surroundings counts as more.
    sign = np.sign(sum(np.sum(frame(step) ** 3) for step in range(0, len(times), len(times) // 8 + 1))) or 1
    return Film(times, np.stack(np.meshgrid(columns, rows), -1), lambda step: sign * frame(step))
