"""Fast answers to whether points are within, or next to, a closed surface of oriented segments or triangles.

A point is within if a ray from it leaves the surface more often than it enters, which also holds where parts overlap.
Space is cut into voxels. Those that no facet comes near have one answer. The others form runs along the ray, and a
point in a run tests only that run's facets.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..frame import SPARE

_PAIRS_AT_ONCE = 1 << 15
_MOST_BINS = {2: 768, 3: 128}  # along each axis
# An odd slant, so that rays neither run along the walls of ordinary meshes nor hit their edges.
_SLANT = np.array([[0.8317461, 0.1931873, 0.5190371], [-0.4473319, 0.8713907, 0.3719533], [-0.3371, -0.5113, 0.7907]])
_NUDGE = np.array([1.2345e-11, 2.7183e-11, 0.7071e-11])


class FacetIndex:
    """Facets as (n, d, d) corners in about the unit box, and for each the (n, d) outward vector across its margin."""

    def __init__(self, corners: np.ndarray, margins: np.ndarray) -> None:
        d = corners.shape[1]
        self._slant = _SLANT[:d, :d]
        corners, margins = corners @ self._slant, margins @ self._slant
        # These maps take a point to its position along the facet's edges and its height in margins.
        maps = np.linalg.inv(np.concatenate([corners[:, 1:] - corners[:, :1], margins[:, None]], axis=1))
        self._maps = np.ascontiguousarray(maps.transpose(2, 1, 0))
        self._offsets = np.einsum("ni,nij->jn", corners[:, 0], maps)
        widened = corners + SPARE * d * (corners - corners.mean(1, keepdims=True))
        first, last = self._make_bins(widened.min(1) - np.abs(margins), widened.max(1) + np.abs(margins))
        self._make_runs(first, last)
        self.nbytes = sum(array.nbytes for array in vars(self).values() if isinstance(array, np.ndarray))

    def _make_bins(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Choose bins that are narrow where facets are dense, and return each facet's first and last voxel."""
        count, d = low.shape
        bins = min(_MOST_BINS[d], int(2 * count ** (1 / (d - 1))) + 16)
        ends = np.sort(np.concatenate([low, high]), axis=0).T
        while True:
            picks = np.linspace(0, 2 * count - 1, bins).astype(int)
            self._edges = [np.unique(along[picks] + np.linspace(-1e-9, 1e-9, bins)) for along in ends]
            first, last = self._voxels(low.T), self._voxels(high.T)
            if (last - first + 1)[:-1].prod(0).sum() <= 32 * count + 200_000:
                return first, last
            bins = bins * 2 // 3

    def _voxels(self, points: np.ndarray) -> np.ndarray:
        return np.array([np.searchsorted(edges, along) for edges, along in zip(self._edges, points)])

    def _make_runs(self, first: np.ndarray, last: np.ndarray) -> None:
        shape = tuple(len(edges) + 1 for edges in self._edges)
        widths = (last - first + 1)[:-1]
        facet, rank = _expand(widths.prod(0))
        column = []
        for start, width in zip(first, widths):
            rank, step = np.divmod(rank, width[facet])
            column.append(start[facet] + step)
        bottom = np.ravel_multi_index((*column, first[-1][facet]), shape)
        near = _covered(bottom, bottom + (last - first)[-1][facet], int(np.prod(shape)))
        # The outermost voxels are clear of facets, so every stretch of near or of clear voxels gets its own number.
        self._stretch = np.cumsum(np.diff(near, prepend=False), dtype=np.int32).reshape(shape)
        stretch = self._stretch.ravel()[bottom]
        self._sizes = np.bincount(stretch, minlength=self._stretch.max() + 1)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._facets = facet[np.argsort(stretch, kind="stable")].astype(np.int32)
        centres = [edges[k - 1] + 0.4871 * (edges[k] - edges[k - 1]) for edges, k in zip(self._edges, column)]
        exits = self._test(np.array([*centres, np.full(len(facet), -9.0)]), facet)[0]
        # For each stretch, the count just above it. Whole columns add up to nothing, so later ones do no harm.
        above = np.cumsum(np.bincount(stretch, exits, len(self._sizes))).astype(np.int32)
        bottoms = np.repeat(self._stretch[..., 0].ravel(), np.diff(self._stretch[..., 0].ravel(), append=len(above)))
        self._winding = above[bottoms] - above

    def _test(self, points: np.ndarray, facet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For pairs: 1 or -1 where the ray up the last axis leaves or enters by the facet, and whether it is close."""
        maps = self._maps.take(facet, 2)
        position = np.einsum("jin,in->jn", maps, points) - self._offsets.take(facet, 1)
        along, height, climb = position[:-1], position[-1], maps[-1, -1]
        with np.errstate(divide="ignore", invalid="ignore"):
            distance = -height / climb
            hit = along + distance * maps[:-1, -1]
            crossed = (distance > 0) & (hit >= 0).all(0) & (hit.sum(0) < 1)
        close = (np.abs(height) <= 1) & (along >= -SPARE).all(0) & (along.sum(0) <= 1 + SPARE)
        return np.sign(climb) * crossed, close

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of the (n, d) points are within the surface, and which are in the margin of a facet."""
        points = self._slant.T @ points.T + _NUDGE[: len(self._slant), None]
        stretch = self._stretch[tuple(self._voxels(points))]
        winding, close = self._winding[stretch], np.zeros(len(stretch), bool)
        near = np.flatnonzero(self._sizes[stretch])
        for batch in _batches(near, self._sizes[stretch[near]]):
            sizes = self._sizes[stretch[batch]]
            firsts = np.cumsum(sizes) - sizes
            slots = np.repeat(self._starts[stretch[batch]] - firsts, sizes) + np.arange(sizes.sum())
            exits, touches = self._test(np.repeat(points[:, batch], sizes, axis=1), self._facets[slots])
            winding[batch] += np.add.reduceat(exits, firsts).astype(np.int32)
            close[batch] = np.logical_or.reduceat(touches, firsts)
        return winding > 0, close


def _expand(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs (i, j) with j < sizes[i]."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]


def _covered(first: np.ndarray, last: np.ndarray, size: int) -> np.ndarray:
    """Which of `size` places lie in at least one of the ranges."""
    return np.cumsum(np.bincount(first, minlength=size) - np.bincount(last + 1, minlength=size)) > 0


def _batches(items: np.ndarray, sizes: np.ndarray) -> Iterator[np.ndarray]:
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _PAIRS_AT_ONCE)) + 1
    return (batch for batch in np.split(items, cuts) if len(batch))
