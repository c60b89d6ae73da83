"""From the polygons of a mesh to the oriented facets of its boundary."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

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
    edges = np.where(area[owners, None] < 0, edges[:, ::-1], edges)
    kept = np.flatnonzero(area[owners] != 0)
    kept = kept[unshared(edges[kept])]
    return edges[kept], owners[kept]


def outward_triangles(points: np.ndarray, faces: Loops, centres: np.ndarray) -> tuple[np.ndarray, ...]:
    """Faces as triangles that look away from their cells' centres, the face of each, and each face's area vector."""
    edges, owners = faces.edges(), faces.owners
    triangles = np.column_stack([np.minimum.reduceat(faces.points, faces.starts)[owners], edges])
    areas = np.add.reduceat(facet_normals(points[triangles]), faces.starts)
    signs = np.where(np.einsum("ni,ni->n", areas, faces.means(points) - centres) < 0, -1, 1)
    signs = _agreeing(edges, owners, signs)
    triangles = np.where(signs[owners, None] < 0, triangles[:, ::-1], triangles)
    kept = (triangles != np.roll(triangles, 1, axis=1)).all(1)
    return triangles[kept], owners[kept], areas


def _agreeing(edges: np.ndarray, owners: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Turn the faces that disagree with most of their neighbours: a concave or bent cell's centre can mislead."""
    number = row_numbers(np.sort(edges, axis=1))
    direction = np.sign(edges[:, 1] - edges[:, 0])
    for _ in range(20):
        runs = direction * signs[owners]
        clashes = np.bincount(number, runs)[number] * runs > 1
        share = np.bincount(owners, clashes) / np.bincount(owners)
        # Of two faces that clash only the worse one turns, or both would keep turning.
        rank = share[owners] + 1e-12 * owners
        worst = np.zeros(number.max() + 1)
        np.maximum.at(worst, number[clashes], rank[clashes])
        turn = (share >= 0.5) & (np.bincount(owners, clashes & (rank < worst[number])) == 0)
        if not turn.any():
            break
        signs = np.where(turn, -signs, signs)
    return signs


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


def row_numbers(rows: np.ndarray) -> np.ndarray:
    """Equal numbers for equal rows of indices. NumPy's own `unique` over rows is many times slower."""
    number = rows[:, 0].astype(np.int64)
    for column in rows.T[1:]:
        number = np.unique(number * (int(column.max(initial=0)) + 1) + column, return_inverse=True)[1]
    return number
