"""Snapshots of any kind as frames on one regular grid."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import cKDTree

from ...core.errors import InputError
from ...data.known import KnownVelocity
from ...data.snapshots import Snapshots
from ...geometry.lattice import Lattice
from ..assessment.diagnosis import has_dye, too_little_dye
from ..setup.detail import Detail
from ..tuning import grid as tuning

_CHUNK = 2**15


@dataclass(frozen=True)
class Raster:
    lattice: Lattice
    times: np.ndarray
    interval: float  # the usual time between frames
    frames: np.ndarray  # (times, *grid): the concentration less its mean, over its spread, with gaps filled in
    seen: np.ndarray | None  # which of those are data, as bits along the last axis; None for all
    sound: np.ndarray  # (times,): False for a frame that is black or burnt out
    fluid: np.ndarray  # (*grid): the share of the time for which a pixel is in the region
    dye_mean: float
    dye_spread: float
    unevenly_lit: bool  # or may be
    known: list[KnownVelocity]  # in the user's units

    @property
    def speed(self) -> float:
        """A pixel a frame, in the user's units."""
        return self.lattice.spacing / self.interval

    @property
    def diffusion(self) -> float:
        return self.lattice.spacing * self.speed


def rasterise(snapshots: Snapshots, detail: Detail) -> Raster:
    lattice, shape = _lattice_around(snapshots, detail)
    if len(snapshots) * math.prod(shape) > tuning.MOST_PIXELS:
        raise InputError(
            f"The dye's detail needs {len(snapshots)} frames of {' x '.join(map(str, shape))} pixels, and a fit holds "
            f"{tuning.MOST_PIXELS:,} at most. Fit a part with --time-range or --region, or use --binning."
        )
    region, centres, facts = snapshots.region, lattice.points(shape), snapshots.describe()
    times = snapshots.times[:: -(-len(snapshots) // tuning.MOST_SHAPES)] if region.moves else snapshots.times[:1]
    fluid = np.array([region.contains(centres, time).reshape(shape) for time in times]).mean(0, dtype=np.float32)
    mean, spread = facts["concentration_mean"], facts["concentration_std"]
    frames, seen = np.empty((len(snapshots), *shape), np.float16), []
    last, filler = None, _Filler()
    for step in range(len(snapshots)):
        points, values = snapshots.samples.with_gaps(step)
        if points is not last:
            last, matrix = points, _resampling(lattice.to_pixels(points), shape, detail.on_lattice)
            covered = np.diff(matrix.indptr).reshape(shape) > 0
            covered &= detail.on_lattice or region.contains(centres, snapshots.times[step]).reshape(shape)
        frame = (matrix @ ((values.astype(float) - mean) / spread).astype(np.float32)).reshape(shape)
        valid = covered & np.isfinite(frame)
        frames[step] = filler(frame, valid).clip(-1e4, 1e4)
        seen.append(np.packbits(valid, axis=-1))
    some = frames[:: -(-len(frames) // tuning.MOST_SHAPES)][:, fluid > 0]
    if not has_dye(some.astype(np.float32).ravel(), len(some)):
        raise too_little_dye()
    whole = (np.array(seen) == np.packbits(np.ones(shape, bool), axis=-1)).all()
    interval = float(np.quantile(np.diff(snapshots.times), 0.5, method="lower"))
    bits, lit = None if whole else np.array(seen), snapshots.black_level is not None
    return Raster(
        lattice,
        snapshots.times,
        interval,
        frames,
        bits,
        _sound(frames),
        fluid,
        mean,
        spread,
        lit,
        list(snapshots.known),
    )


def _sound(frames: np.ndarray) -> np.ndarray:
    """A frame with no pattern would pass for a change of gain, and agree with any flow."""
    contrast = np.array([np.abs(np.diff(frame[::4].astype(np.float32))).mean() for frame in frames])
    return contrast >= tuning.LEAST_CONTRAST * ndimage.median_filter(contrast, tuning.CONTRAST_FRAMES, mode="nearest")


def _lattice_around(snapshots: Snapshots, detail: Detail) -> tuple[Lattice, tuple[int, ...]]:
    frame, spacing = snapshots.frame, detail.spacing
    outline = np.concatenate([shape.outline() for shape in dict.fromkeys(snapshots.region.shapes)])
    low, high = outline.min(0), outline.max(0)
    sample = frame.local(snapshots[len(snapshots) // 2].points[0])
    first = sample + np.ceil((low - sample) / spacing - tuning.OVERHANG) * spacing
    counts = np.floor((high - first) / spacing + tuning.OVERHANG).astype(int) + 1
    coarsest = min(
        detail.length / spacing / tuning.FINEST_DYE,
        tuning.BINNED_TILE * counts.max() / tuning.TILE[frame.dimension],
        counts.min() / tuning.BINNED_SIDE,
    )
    binning = max(int(coarsest), 1) if detail.on_lattice else 1
    origin = frame.world(first + (binning - 1) / 2 * spacing)
    return Lattice(origin, frame.axes, binning * spacing), tuple(np.maximum(-(-counts // binning), 8).tolist())


def _resampling(pixels: np.ndarray, shape: tuple[int, ...], on_lattice: bool) -> sparse.csr_array:
    """(pixels of the grid, samples). A row is empty where the samples say nothing."""
    if not on_lattice:
        return _local_fits(pixels, shape)
    nearest = np.rint(pixels).astype(np.intp)
    inside = np.flatnonzero(((nearest >= 0) & (nearest < shape)).all(1))
    rows = np.ravel_multi_index(tuple(nearest[inside].T), shape)
    counts = np.bincount(rows)[rows]
    # The mean of part of a block belongs to another place than its centre.
    full = counts >= np.median(counts)
    entries = (1 / counts[full]).astype(np.float32), (rows[full], inside[full])
    return sparse.csr_array(entries, shape=(math.prod(shape), len(pixels)))


def _local_fits(pixels: np.ndarray, shape: tuple[int, ...]) -> sparse.csr_array:
    """Each pixel from a weighted quadratic through its nearest samples."""
    dimension, tree = len(shape), cKDTree(pixels, balanced_tree=False)
    centres, count = np.indices(shape).reshape(dimension, -1).T, min(tuning.NEIGHBOURS[dimension], len(pixels))
    first, second = np.array(list(combinations_with_replacement(range(dimension + 1), 2))).T
    ridge = np.diag(np.where(second == 0, 0, np.where(first == 0, 1e-5, 1e-4)))
    weights, columns = [], []
    for start in range(0, len(centres), _CHUNK):
        places = centres[start : start + _CHUNK]
        distances, rows = tree.query(places, count, workers=-1)
        radius = distances[:, -1:] + 1e-9
        offsets = np.ones((*rows.shape, dimension + 1))
        offsets[..., 1:] = (pixels[rows] - places[:, None]) / radius[..., None]
        powers = offsets[..., first] * offsets[..., second]
        weighted = powers * np.exp(-tuning.FALL_OFF * (distances / radius) ** 2)[..., None]
        constant = np.linalg.solve(weighted.swapaxes(1, 2) @ powers + ridge, np.eye(len(ridge))[None, :, :1])
        weights.append((weighted @ constant).astype(np.float32).ravel())
        columns.append(rows.ravel())
    entries = np.concatenate(weights), np.concatenate(columns), np.arange(len(centres) + 1) * count
    return sparse.csr_array(entries, shape=(len(centres), len(pixels)))


class _Filler:
    """Gives each gap its nearest value, so that splines and blurs do not ring there. A fixed mask is searched once."""

    def __init__(self) -> None:
        self._valid = np.zeros(0, bool)

    def __call__(self, frame: np.ndarray, valid: np.ndarray) -> np.ndarray:
        if valid.all() or not valid.any():
            return np.nan_to_num(frame)
        if not np.array_equal(valid, self._valid):
            nearest = ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True)
            self._valid, self._nearest = valid, np.ravel_multi_index(tuple(nearest), valid.shape)
        return frame.take(self._nearest)
