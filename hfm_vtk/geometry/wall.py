"""A wall as flat facets, and points spread over the part of it that borders the fluid."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from .region import Region
from .shapes.mesh import facet_normals, unit

# Distances along a wall's normal at which the region is looked for, as shares of its size. A wall may miss the region
# by the first few: a mask has steps, and a drawing is rounder than the mesh made from it.
_NEAR = (1e-5, 1e-4, 1e-3, 5e-3, 0.02)
_FAR = (0.05, 0.15)
_SPECK = 0.002  # of the region's length; metres for millimetres give half of this
_GOLDEN = (5**0.5 - 1) / 2


class Wall(NamedTuple):
    """Segments in 2D or triangles in 3D, in a frame's local coordinates, facing either way."""

    vertices: np.ndarray  # (n, d)
    facets: np.ndarray  # (m, d)
    label: str  # what messages call it

    def vertex_normals(self) -> np.ndarray:
        """Unit normals (n, d). Triangles count by their angle, so that it does not matter how a polygon was split."""
        corners, weights = self.vertices[self.facets], np.ones(self.facets.shape)
        if self.facets.shape[1] == 3:
            ahead, behind = (unit(np.roll(corners, shift, axis=1) - corners) for shift in (1, -1))
            weights = np.arccos((ahead * behind).sum(-1).clip(-1, 1))
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.facets, weights[..., None] * unit(facet_normals(corners))[:, None])
        return unit(normals)


class Patches(NamedTuple):
    """Small pieces of a wall, in world coordinates."""

    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (n, 3), of unit length
    areas: np.ndarray  # (n,)
    facets: np.ndarray  # (n,), the facet that each is a piece of

    def take(self, rows: np.ndarray) -> Patches:
        return Patches(*(array[rows] for array in self))


def wetted_patches(wall: Wall, region: Region, count: int, times: Iterable[float], reach: float = 0) -> Patches:
    """Spread evenly by area over the part of the wall that is in or at the edge of the region at any of these times.

    `reach` is a further distance by which the wall may miss the region.
    """
    patches = patches_of(wall, region, count)

    def borders(time: float) -> np.ndarray:
        found = wetted(patches, region, time)
        for step in (-reach, -reach / 2, reach / 2, reach) if reach else ():
            found |= region.contains(patches.points + step * patches.normals, time, margin=False)
        return found

    patches = patches.take(np.any([borders(time) for time in times], axis=0))
    if not len(patches.points):
        return patches
    # Every facet has a patch, however small it is, so the small ones are thinned.
    spacing = max(np.average(patches.areas, weights=patches.areas), patches.areas.sum() / count)
    return patches.take(np.diff(np.r_[0, np.cumsum(patches.areas)] // spacing) > 0)


def check_wetted(patches: Patches, region: Region, label: str) -> None:
    """Refuse a wall of which nothing, or a mere speck in the open fluid, is in the region."""
    if not len(patches.points):
        raise region.outside_error(label)
    if np.ptp(patches.points, axis=0).max() > _SPECK * np.ptp(region.bounds, axis=1).max():
        return
    if _probe(patches.points, patches.normals, region, region.time_span[0], _NEAR[:1]).all(0).mean() > 0.4:
        raise InputError(f"{label} is a mere speck in the region ({region.in_words()}). Give it in the data's units.")


def patches_of(wall: Wall, region: Region, count: int) -> Patches:
    """About `count` patches, and one a facet at least, over what lies in or near the region's bounding box."""
    corners, facets = _near_box(wall.vertices[wall.facets], region)
    vectors = facet_normals(corners) / (corners.shape[1] - 1)
    areas = np.linalg.norm(vectors, axis=1)
    shares = np.ceil(areas * count / max(areas.sum(), 1e-300)).astype(int)
    owner = np.repeat(np.arange(len(shares)), shares)
    rank = np.arange(len(owner)) - (np.cumsum(shares) - shares)[owner]
    along = (rank + 0.5) / shares[owner]
    weights = [1 - along, along]
    if corners.shape[1] == 3:
        out, across = np.sqrt(along), (0.5 + rank * _GOLDEN) % 1
        weights = [1 - out, out * (1 - across), out * across]
    # Centred on each facet, the patches sum a field that varies linearly without error.
    weights = [w - np.bincount(owner, w)[owner] / shares[owner] + 1 / len(weights) for w in weights]
    points = np.einsum("kn,nki->ni", weights, corners[owner])
    normals = vectors[owner] / areas[owner, None] @ region.frame.axes
    return Patches(region.frame.world(points), normals, areas[owner] / shares[owner], facets[owner])


def wetted(patches: Patches, region: Region, time: float) -> np.ndarray:
    """Which patches have fluid on one side at least."""
    found = close_to_region(patches.points, patches.normals, region, time)
    # Samples without cells stop short of a wall, but their margin reaches it.
    rest = np.flatnonzero(~found)
    rest = rest[region.contains(patches.points[rest], time)]
    found[rest] = _probe(patches.points[rest], patches.normals[rest], region, time, _FAR).any((0, 1))
    return found


def close_to_region(points: np.ndarray, normals: np.ndarray, region: Region, time: float) -> np.ndarray:
    """Nearly all are found by the first probes, so only the rest are tried further."""
    found = np.zeros(len(points), bool)
    for step in region.size(time) * np.outer(_NEAR, (1, -1)).ravel():
        rest = np.flatnonzero(~found)
        found[rest] = region.contains(points[rest] + step * normals[rest], time, margin=False)
    return found


def hug_the_edge(points: np.ndarray, region: Region, time: float) -> bool:
    """Whether many of these points of the region are close to its edge, as a wall's are and a slice's are not."""
    points = points[:: len(points) // 500 + 1]
    inner = np.all([_probe(points, axis, region, time, _NEAR[-1:]).all((0, 1)) for axis in region.frame.axes], axis=0)
    return bool(np.count_nonzero(~inner) > len(points) / 4)


def side_in_region(points: np.ndarray, normals: np.ndarray, region: Region, time: float) -> np.ndarray:
    """1 where the region lies on the normal's side alone, -1 on the other alone, 0 on both or neither."""
    ahead, behind = _probe(points, normals, region, time, _NEAR).astype(int)
    return np.take_along_axis(ahead - behind, (ahead != behind).argmax(0)[None], 0)[0]


def _probe(
    points: np.ndarray, normals: np.ndarray, region: Region, time: float, distances: tuple[float, ...]
) -> np.ndarray:
    """Whether the region's body is at each distance ahead and behind, as (2, distances, n)."""
    steps = region.size(time) * np.outer((1, -1), distances)
    return np.array([[region.contains(points + step * normals, time, margin=False) for step in row] for row in steps])


def _near_box(corners: np.ndarray, region: Region) -> tuple[np.ndarray, np.ndarray]:
    """The facets near the region's box, and their numbers. Those far longer than it are halved until they are not."""
    box = region.frame.local(np.stack(np.meshgrid(*region.bounds), axis=-1).reshape(-1, 3))
    size = np.ptp(box, axis=0).max()
    low, high = box.min(0) - _FAR[-1] * size, box.max(0) + _FAR[-1] * size
    facets, done = np.arange(len(corners)), []
    if ((corners >= low) & (corners <= high)).all():  # Then all are near, and none can be long.
        return corners, facets
    while len(corners):
        near = ((corners.max(1) >= low) & (corners.min(1) <= high)).all(1)
        lengths = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        long = lengths.max(1) > 3 * size
        done.append((corners[near & ~long], facets[near & ~long]))
        corners, facets, start = corners[near & long], facets[near & long], lengths[near & long].argmax(1)
        rows, end, halves = np.arange(len(start)), (start + 1) % corners.shape[1], corners.copy()
        corners[rows, start] = halves[rows, end] = (corners[rows, start] + corners[rows, end]) / 2
        corners, facets = np.concatenate([corners, halves]), np.tile(facets, 2)
    return np.concatenate([own for own, _ in done]), np.concatenate([own for _, own in done])
