"""From the polygons of a mesh to the oriented facets of its boundary."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .orientation import oriented, row_numbers, turned
from .shapes.mesh import facet_normals


class Loops(NamedTuple):
    """Lists of point numbers laid end to end, as VTK keeps cells."""

    points: np.ndarray
    sizes: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def edges(self) -> np.ndarray:
        following = np.roll(self.points, -1)
        following[self.starts + self.sizes - 1] = self.points[self.starts]
        return np.column_stack([self.points, following])

    def take(self, rows: np.ndarray) -> Loops:
        sizes = self.sizes[rows]
        shift = self.starts[rows] - (np.cumsum(sizes) - sizes)
        return Loops(self.points[np.repeat(shift, sizes) + np.arange(sizes.sum())], sizes)

    def means(self, coordinates: np.ndarray) -> np.ndarray:
        return np.add.reduceat(coordinates[self.points], self.starts) / self.sizes[:, None]

    def extents(self, coordinates: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """How far each loop reaches along its own direction."""
        along = np.einsum("ni,ni->n", coordinates[self.points], directions[self.owners])
        return np.maximum.reduceat(along, self.starts) - np.minimum.reduceat(along, self.starts)


def outer_edges(points: np.ndarray, polygons: Loops) -> tuple[np.ndarray, np.ndarray]:
    """The anticlockwise edges that plane polygons do not share, and the polygon of each."""
    edges, owners = polygons.edges(), polygons.owners
    pivot = points[polygons.points[polygons.starts]][owners]
    a, b = points[edges[:, 0]] - pivot, points[edges[:, 1]] - pivot
    area = np.add.reduceat(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0], polygons.starts)
    edges = turned(edges, area[owners] < 0)
    kept = np.flatnonzero(area[owners] != 0)
    kept = kept[unshared(edges[kept])]
    return edges[kept], owners[kept]


def outward_triangles(points: np.ndarray, faces: Loops, centres: np.ndarray) -> tuple[np.ndarray, ...]:
    """Faces as triangles that look away from their cells' centres, the face of each, and each face's area vector."""
    edges, owners = faces.edges(), faces.owners
    triangles = np.column_stack([np.minimum.reduceat(faces.points, faces.starts)[owners], edges])
    areas = np.add.reduceat(facet_normals(points[triangles]), faces.starts)
    kept = (triangles != np.roll(triangles, 1, axis=1)).all(1)
    triangles, owners = triangles[kept], owners[kept]
    agreeing, pieces = oriented(triangles)
    # A concave or bent cell's centre can mislead, so each piece of the surface turns as a whole.
    outward = np.einsum("ni,ni->n", areas, faces.means(points) - centres)[owners]
    votes = np.bincount(pieces, np.where(agreeing[:, 0] == triangles[:, 0], outward, -outward))
    return turned(agreeing, votes[pieces] < 0), owners, areas


def unshared(facets: np.ndarray) -> np.ndarray:
    """The rows that are left when facets with the same points and opposite orientations cancel."""
    orientation = np.sign(facets[:, 1] - facets[:, 0])
    if facets.shape[1] == 3:
        orientation *= np.sign(facets[:, 2] - facets[:, 0]) * np.sign(facets[:, 2] - facets[:, 1])
    number = row_numbers(np.sort(facets, axis=1))
    net = np.bincount(number, orientation)[number].astype(int)
    rows = np.flatnonzero(net * orientation > 0)
    rows = rows[np.argsort(number[rows], kind="stable")]
    repeat = np.arange(len(rows)) - np.searchsorted(number[rows], number[rows])
    return np.sort(rows[repeat < np.abs(net[rows])])


def first_copies(points: np.ndarray) -> np.ndarray:
    """For each point, the number of the first one at exactly the same place."""
    places = np.column_stack([np.unique(along, return_inverse=True)[1] for along in points.T])
    number = row_numbers(places)
    return np.unique(number, return_index=True)[1][number]
