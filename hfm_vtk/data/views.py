"""Pictures that sum the scalar along rays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..geometry.rays import Chords, chords_of, rays_of
from ..geometry.region import Region


class View(NamedTuple):
    projection: np.ndarray  # (3, 4): takes (x, y, z, 1) to a multiple of (column, row, 1)
    pixels: np.ndarray  # (rows, columns, 2): the column and row of each, as a pinhole would have them
    times: np.ndarray
    frames: np.ndarray  # (times, rows, columns), the top row first and NaN where unknown: the integral along each ray
    gain: float = 1.0  # what the frames have been divided by, to agree with those of the first view

    def chords(self, region: Region) -> Chords:
        return chords_of(*rays_of(self.projection, self.pixels.reshape(-1, 2).astype(float)), region)

    def retimed(self, old: np.ndarray, new: np.ndarray) -> View:
        """On the clock of snapshots whose times have gone from `old` to `new`."""
        pace = (new[-1] - new[0]) / (old[-1] - old[0]) if len(old) > 1 else 1
        return self if np.array_equal(old, new) else self._replace(times=new[0] + (self.times - old[0]) * pace)

    def between(self, first: float, last: float) -> View:
        """From the frame nearest to one time to that nearest to the other."""
        start, end = np.abs(self.times - [[first], [last]]).argmin(1)
        return self.at_steps(np.arange(start, end + 1))

    def at_steps(self, steps: np.ndarray) -> View:
        return self._replace(times=self.times[steps], frames=self.frames[steps])


def is_signed(pictures: Sequence[np.ndarray]) -> bool:
    """Whether the scalar goes below 0 by more than noise does, as heat may and dye cannot."""
    return any(np.nanmin(own, initial=0) < -0.25 * np.nanmax(own, initial=0) for own in pictures)


def views_to_arrays(views: Sequence[View]) -> dict[str, np.ndarray]:
    return {
        f"views/{k}/{name}": np.asarray(own) for k, view in enumerate(views) for name, own in view._asdict().items()
    }


def views_from_arrays(arrays: Mapping[str, Any]) -> tuple[View, ...]:
    """Raises ValueError or KeyError on anything that `views_to_arrays` did not give."""
    views: list[View] = []
    while f"views/{len(views)}/frames" in arrays:
        projection, pixels, times, frames, gain = (arrays[f"views/{len(views)}/{name}"][...] for name in View._fields)
        if projection.shape != (3, 4) or frames.ndim != 3 or (len(times), *pixels.shape) != (*frames.shape, 2):
            raise ValueError("a view is damaged")
        views.append(View(projection, pixels, times, frames, float(gain)))
    return tuple(views)
