"""A rough 3D scalar from views, frame by frame and with no physics.

It gives the views' gains, the fit's scales and the grid that the flow is written on. The fit itself is to the views.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage, sparse

from ...core.errors import InputError
from ...data.cloud import Cloud, Column
from ...data.layout import Grid, Samples
from ...data.sampled import Sampled
from ...data.snapshots import Snapshots
from ...data.views import View, is_signed
from ...geometry.axis import Axis
from ...geometry.region import Region

_CELLS, _MOST_GRID = 30_000, 400_000  # in the fluid, and in the box around it
_PIXELS_A_CELL, _POINTS_A_RAY = 1.2, 48
_SWEEPS, _GAIN_SWEEPS = 4, 30  # over all views
_LEAST_BLANK = 0.05  # the share of rays that must miss the fluid, for them to show what no dye looks like


class _Tomograph:
    """The simultaneous algebraic reconstruction technique (Andersen and Kak, 1984). About an axis, cells are rings."""

    def __init__(self, views: Sequence[View], region: Region, axis: Axis | None) -> None:
        (low, high), time = region.bounds.T, region.time_span[0]
        self._axis, self._low = axis, low
        all_chords, volume = [view.chords(region) for view in views], region.size(time) ** 3
        # With finer cells, rays that run along the grid would miss whole rows.
        pixel = (volume / max(max(own.lengths.sum() for own in all_chords), volume ** (1 / 3))) ** 0.5
        self._spacing = max(max(volume / _CELLS, (high - low).prod() / _MOST_GRID) ** (1 / 3), _PIXELS_A_CELL * pixel)
        self._counts = np.ceil((high - low) / self._spacing).astype(int).clip(4)
        self._steps = (high - low) / self._counts
        self.grid = Grid(
            [start + (np.arange(n) + 0.5) * step for start, n, step in zip(low, self._counts, self._steps)]
        )
        self._inside = region.contains(self.grid.points, time)
        self.matrices = []
        for chords in all_chords:
            cells = self._cells(chords.points(_POINTS_A_RAY).reshape(-1, 3))
            lengths = np.repeat(chords.lengths / _POINTS_A_RAY, _POINTS_A_RAY)
            shape = len(chords.starts), self._cells(self.grid.points).max() + 1
            rows = np.arange(len(chords.starts) + 1) * _POINTS_A_RAY
            self.matrices.append(sparse.csr_array((lengths, cells.clip(max=shape[1] - 1), rows), shape=shape))
            self.matrices[-1].sum_duplicates()
        self.lengths = [matrix.sum(1) for matrix in self.matrices]

    def _cells(self, points: np.ndarray) -> np.ndarray:
        if self._axis is None:
            return np.ravel_multi_index(((points - self._low) // self._steps).astype(int).T, self._counts, mode="clip")
        along, outward = self._axis.split(points)
        reach = int(np.linalg.norm(self._counts)) + 1
        along = (along - self._axis.split(self._low)[0]) // self._spacing + reach
        return (along * reach + np.linalg.norm(outward, axis=1) // self._spacing).astype(int)

    def sweep(self, cells: np.ndarray, frames: Sequence[np.ndarray]) -> None:
        for matrix, lengths, frame in zip(self.matrices, self.lengths, frames):
            known = np.isfinite(frame) & (lengths > 0)
            miss = np.where(known, frame - matrix @ cells, 0) / (lengths + self._spacing / 2)
            cells += (miss @ matrix) / (known @ matrix + 1e-300)
        if not is_signed(frames):
            cells.clip(0, out=cells)

    def gains(self, means: list[np.ndarray]) -> np.ndarray:
        """Views of one body hold the same amount of dye, as far as they see the same part."""
        totals = [np.nansum(mean) / lengths[np.isfinite(mean)].sum() for mean, lengths in zip(means, self.lengths)]
        gains, cells = np.array(totals) / totals[0], np.zeros(self.matrices[0].shape[1])
        for sweep in range(_GAIN_SWEEPS * (len(means) > 1)):
            self.sweep(cells, [mean / gain for mean, gain in zip(means, gains)])
            if sweep >= _SWEEPS:
                sums = [(matrix @ cells) * np.isfinite(mean) for matrix, mean in zip(self.matrices, means)]
                gains = np.array([np.nan_to_num(mean) @ own / (own @ own) for mean, own in zip(means, sums)])
                cells *= gains[0]
                gains /= gains[0]
        return gains

    def volume(self, views: Sequence[View], time: float) -> np.ndarray:
        """At the grid's points, from each view's nearest frame."""
        cells = np.zeros(self.matrices[0].shape[1])
        for _ in range(_SWEEPS):
            self.sweep(cells, [view.frames[np.abs(view.times - time).argmin()].ravel() for view in views])
        return np.where(self._inside, cells[self._cells(self.grid.points)], np.nan).astype(np.float32)


def snapshots_of_views(
    views: Sequence[View], region: Region, name: str, axis: Axis | None, steady: bool, timed: bool
) -> Snapshots:
    """At the times of the first view."""
    tomograph = _Tomograph(views, region, axis)
    for number, lengths in enumerate(tomograph.lengths, 1):
        if np.count_nonzero(lengths) < 16:
            raise InputError(
                f"View {number} of {name} does not look at the region ({region.in_words()}). "
                "Give its projection and --region in the same units."
            )
    views = [_levelled(view, lengths > 0) for view, lengths in zip(views, tomograph.lengths)]
    with np.errstate(all="ignore"):
        means = [np.ma.masked_invalid(view.frames).mean(0).filled(np.nan).ravel() for view in views]
        gains = tomograph.gains([mean * (lengths > 0) for mean, lengths in zip(means, tomograph.lengths)])
    if not (gains > 0).all():
        raise InputError(f"The views of {name} do not show the same dye. Check --dark-dye and their backgrounds.")
    views = [view._replace(frames=view.frames / np.float32(gain), gain=float(gain)) for view, gain in zip(views, gains)]
    times, grid = views[0].times, tomograph.grid

    def sample(step: int) -> Samples:
        return Samples(grid, tomograph.volume(views, times[step]), float(times[step]))

    def mesh(step: int) -> object:
        from ..pyvista_mesh import as_pyvista

        return as_pyvista(Cloud(grid, {"concentration": Column(1, partial(tomograph.volume, views, times[step]))}))

    labels = [f"frame {step} of {name}" for step in range(len(times))]
    samples = replace(Sampled.of(sample, labels, name, steady=steady, frame=region.frame), timed=timed)
    domain = Region(region.frame, samples.times, region.shapes[:1] * len(samples.times))
    return Snapshots(samples, domain, steady=steady, mesh_of=mesh, views=tuple(views), axis=axis)


def _levelled(view: View, hits: np.ndarray) -> View:
    """Rays that miss the fluid show the dark offset, and for absorbing dye the flicker of the lamp."""
    misses = ~ndimage.maximum_filter(hits.reshape(view.frames.shape[1:]), 3) & np.isfinite(view.frames).any(0)
    if misses.mean() < _LEAST_BLANK:
        return view
    blank = np.ma.masked_invalid(view.frames[:, misses])
    return view._replace(frames=view.frames - np.ma.median(blank, axis=1).filled(0).astype(np.float32)[:, None, None])
