"""A camera's rays, and the parts of them that lie in the fluid."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .region import Region
from .shapes.shape import Box

_PROBES, _HALVINGS = 40, 7  # along each ray, and then about each place where it enters or leaves


def project(projection: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The column and row, (n, 2), at which a camera sees points."""
    scaled = points @ projection[:, :3].T + projection[:, 3]
    return scaled[:, :2] / scaled[:, 2:]


def rays_of(projection: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point on each pixel's ray, and its direction. Each is where two planes meet, with or without perspective."""
    planes = projection[:2] - pixels[:, :, None] * projection[2]
    first, second = planes[:, 0, :3], planes[:, 1, :3]
    along = np.cross(first, second)
    squares = np.square(along).sum(1, keepdims=True)
    points = np.cross(planes[:, 1, 3:] * first - planes[:, 0, 3:] * second, along) / squares
    return points, along / np.sqrt(squares)


class Chords(NamedTuple):
    """What n rays have in the fluid. One may leave it and enter it again, so it has as many gaps as any other."""

    starts: np.ndarray  # (n, 3)
    spans: np.ndarray  # (n, 3): the direction, times the length in the fluid
    breaks: np.ndarray  # (n, gaps): the share of that length at which each gap comes
    gaps: np.ndarray  # (n, gaps): its length, against that in the fluid

    @property
    def lengths(self) -> np.ndarray:
        return np.linalg.norm(self.spans, axis=1)

    def take(self, rows: np.ndarray) -> Chords:
        return Chords._make(own[rows] for own in self)

    def points(self, count: int) -> np.ndarray:
        """(n, count, 3), evenly spread over each."""
        shares = past_gaps((np.arange(count) + 0.5) / count, self.breaks, self.gaps)
        return self.starts[:, None] + shares[..., None] * self.spans[:, None]


def past_gaps(shares: np.ndarray, breaks: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """How many spans from its start a ray has come, at (..., count) shares of its length in the fluid."""
    return shares + ((shares[..., None] > breaks[..., None, :]) * gaps[..., None, :]).sum(-1)


def chords_of(points: np.ndarray, directions: np.ndarray, region: Region) -> Chords:
    near, far = _through_box(region.frame.local(points), directions, region.shapes[0].box)

    def is_inside(rays: np.ndarray, depths: np.ndarray) -> np.ndarray:
        return region.contains(points[rays] + depths[:, None] * directions[rays], region.time_span[0], margin=False)

    step, hits = (far - near) / _PROBES, np.flatnonzero(far > near)
    depths = near[hits, None] + step[hits, None] * (np.arange(-1, _PROBES + 1) + 0.5)
    inside = is_inside(np.repeat(hits, _PROBES), depths[:, 1:-1].ravel()).reshape(-1, _PROBES)
    inside = np.pad(inside, ((0, 0), (1, 1)))
    row, probe = np.nonzero(inside[:, 1:] != inside[:, :-1])
    rays, crossings = hits[row], depths[row, probe]
    for halving in range(1, _HALVINGS + 1):
        further = crossings + step[rays] / 2**halving
        crossings = np.where(is_inside(rays, further) == inside[row, probe], further, crossings)
    rank = np.arange(len(rays)) - np.searchsorted(rays, rays)
    ends = np.full((len(points), rank.max(initial=1) + 1), -np.inf)
    ends[rays, rank] = crossings + step[rays] / 2 ** (_HALVINGS + 1)
    ends = np.nan_to_num(np.maximum.accumulate(ends, axis=1), neginf=0)
    parts = np.diff(ends, axis=1)
    reached = parts[:, ::2].cumsum(1)
    lengths = reached[:, -1:].clip(1e-300)
    starts = points + ends[:, :1] * directions
    return Chords(starts, reached[:, -1:] * directions, reached[:, :-1] / lengths, parts[:, 1::2] / lengths)


def _through_box(points: np.ndarray, directions: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray]:
    start, pace = box.to_unit(points), directions @ np.linalg.inv(box.edges)
    sides = (np.array([0, 1])[:, None, None] - start) / np.where(np.abs(pace) < 1e-100, 1e-100, pace)
    return sides.min(0).max(1), sides.max(0).min(1)
