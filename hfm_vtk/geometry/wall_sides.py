"""Which side of a wall the fluid is on, whichever way its facets were stored."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .orientation import oriented, turned
from .region import Region
from .wall import Wall, patches_of, side_in_region, wetted

_PATCHES = 2000
_DYE_PROBES = 4000
_DYE_DISTANCE = 0.04  # of the region's size
_CLEAR_VOTE = 0.25  # of a piece's wetted area
_CLEAR_RATIO = 2  # between the changes of the dye on the two sides


class FacingWall(NamedTuple):
    """A wall whose facets all look into the fluid."""

    wall: Wall
    at_edge: np.ndarray  # for each facet, whether its piece of the wall follows the edge of the region


def facing_fluid(wall: Wall, region: Region, dye_change: Callable[[np.ndarray], np.ndarray]) -> FacingWall:
    """Turn each connected piece to the side that the region is on.

    Where the region covers both sides, as a picture of a body does, the fluid is where the dye changes over time.
    Failing that, it is outside a small closed body and on the side of the region's centre otherwise.
    """
    facets, piece_of_facet = oriented(wall.facets)
    time = float(np.mean(region.time_span))
    patches = patches_of(wall._replace(facets=facets), region, _PATCHES)
    patches = patches.take(wetted(patches, region, time))
    points, normals, areas, _ = patches
    piece = piece_of_facet[patches.facets]

    def total(values: np.ndarray | float, rows: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        return np.bincount(piece[rows], areas[rows] * values, piece_of_facet.max(initial=0) + 1)

    side = total(side_in_region(points, normals, region, time))
    at_edge = np.abs(side) > _CLEAR_VOTE * total(1.0)
    rows = np.flatnonzero(~at_edge[piece])
    if len(rows):
        rows = rows[:: len(rows) // _DYE_PROBES + 1]
        step = _DYE_DISTANCE * region.size(time) * normals[rows]
        ahead, behind = (total(dye_change(points[rows] + sign * step), rows) for sign in (1, -1))
        dye_tells = np.maximum(ahead, behind) > _CLEAR_RATIO * np.minimum(ahead, behind)

        d, size = region.frame.dimension, region.size(time)
        # The slant settles a flat wall through the very centre.
        centre = region.quadrature(time).mean(0) + 1e-3 * size * np.array([0.31, 0.57, 0.76])
        enclosed = total(((centre - points) * normals).sum(1)) / d
        closed = np.linalg.norm([total(along) for along in normals.T], axis=0) < 0.2 * total(1.0)
        by_shape = np.where(closed & (np.abs(enclosed) < 0.3 * size**d), -enclosed, enclosed)
        side = np.where(at_edge, side, np.where(dye_tells, ahead - behind, by_shape))
    return FacingWall(wall._replace(facets=turned(facets, (side < 0)[piece_of_facet])), at_edge[piece_of_facet])
