"""The extent of a mesh, kept as its boundary alone."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ..orientation import components
from .facet_index import FacetIndex
from .grid import GridShape
from .shape import CHUNK, Box, PlainShape, checked, checked_box

_STEPS = 1 << 30  # vertices are whole numbers of these steps along the box's edges
INDEX_BYTES = 256 * 2**20  # for the search indexes of all shapes together
_INDEXES: WeakKeyDictionary[MeshShape, FacetIndex] = WeakKeyDictionary()


class MeshShape(PlainShape):
    """What closed surfaces enclose. Facets are segments or triangles, listed so that `facet_normals` point out.

    `margins` says for each facet how far beyond it still counts as inside.
    """

    def __init__(self, box: Box, vertices: np.ndarray, facets: np.ndarray, margins: np.ndarray) -> None:
        self.box, self._vertices, self._facets, self._margins = box, vertices, facets, margins

    @classmethod
    def of(cls, points: np.ndarray, facets: np.ndarray, margins: np.ndarray) -> MeshShape:
        used, numbers = np.unique(facets, return_inverse=True)
        box = Box.around(points[used])
        vertices = np.rint(box.to_unit(points[used]) * _STEPS).astype(np.int32)
        # Margins need no precision, and a few distinct values compress well.
        rounded = np.exp2(np.ceil(16 * np.log2((margins / np.linalg.norm(box.edges)).clip(1e-9, 1))) / 16).astype(
            np.float32
        )
        return cls(box, vertices, numbers.reshape(facets.shape).astype(np.int32), rounded)

    def _corners(self) -> np.ndarray:
        return self._vertices[self._facets] / _STEPS

    @property
    def _index(self) -> FacetIndex:
        index = _INDEXES.get(self)
        if index is None:
            # Passes run through a whole series, so evicting the oldest would never give a hit. The latest stays too,
            # since a shape and the one that cuts it are asked in turn.
            while len(_INDEXES) > 1 and sum(own.nbytes for own in _INDEXES.values()) > INDEX_BYTES:
                del _INDEXES[list(_INDEXES)[-2]]
            index = _INDEXES[self] = self._new_index()
        return index

    def _new_index(self) -> FacetIndex:
        corners = self._corners()
        normals = facet_normals(corners @ self.box.edges)
        areas = np.linalg.norm(normals, axis=1)
        real = np.linalg.norm(facet_normals(corners), axis=1) > 1e-17
        margins = normals[real] * (self._margins[real] * np.linalg.norm(self.box.edges) / areas[real])[:, None]
        return FacetIndex(corners[real], margins @ np.linalg.inv(self.box.edges))

    def contains(self, points: np.ndarray) -> np.ndarray:
        within, close = self._index.locate(self.box.to_unit(points))
        return within | close

    def in_body(self, points: np.ndarray) -> np.ndarray:
        return self._index.locate(self.box.to_unit(points))[0]

    @cached_property
    def _volume(self) -> float:
        corners = self._corners() @ self.box.edges
        return float((corners[:, 0] * facet_normals(corners)).sum() / (2 if corners.shape[1] == 2 else 6))

    def volume(self) -> float:
        return self._volume

    def outline(self) -> np.ndarray:
        return self.box.from_unit(self._vertices / _STEPS)

    def shells(self) -> list[MeshShape]:
        """Each connected surface as a shape of its own. That of a hole has a negative volume."""
        first, others = np.repeat(self._facets[:, 0], self._facets.shape[1] - 1), self._facets[:, 1:].ravel()
        shell = components(len(self._vertices), first, others)[self._facets[:, 0]]
        order = np.argsort(shell, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(shell[order])) + 1)
        return [MeshShape(self.box, self._vertices, self._facets[rows], self._margins[rows]) for rows in groups]

    def beyond_corners(self) -> np.ndarray:
        """Points at the outer edge of the margin, one for each corner of each facet."""
        corners = self.box.from_unit(self._corners())
        outwards = unit(facet_normals(corners)) * (self._margins.clip(1e-6) * np.linalg.norm(self.box.edges))[:, None]
        return (corners + outwards[:, None]).reshape(-1, corners.shape[-1])

    def coarser(self) -> GridShape:
        """The cells of a grid that the mesh reaches into."""
        d = len(self.box.corner)
        lengths = np.linalg.norm(self.box.edges, axis=1)
        cells = min(1 << 21, 64 * len(self._facets))
        counts = np.ceil(lengths * (cells / lengths.prod()) ** (1 / d)).clip(1, cells ** (1 / (d - 1))).astype(int)
        centres = self.box.from_unit((np.indices(counts).reshape(d, -1).T + 0.5) / counts)
        mask = np.concatenate([self.in_body(centres[k : k + CHUNK]) for k in range(0, len(centres), CHUNK)])
        mask = mask.reshape(counts)
        del _INDEXES[self]
        corners = (self._corners() * counts).astype(int).clip(0, counts - 1)
        first, last = corners.min(1), corners.max(1)
        # Each facet's bounding box, marked by its corners alone and then summed up along each axis.
        touched = np.zeros(counts + 1, np.int32)
        for far in np.ndindex(*(2,) * d):
            np.add.at(touched, tuple(np.where(far, last + 1, first).T), (-1) ** sum(far))
        for axis in range(d):
            touched = touched.cumsum(axis, dtype=np.int32)
        return GridShape(self.box, mask | (touched[(slice(-1),) * d] > 0))

    def to_arrays(self) -> dict[str, np.ndarray]:
        # Differences between successive rows are small or repeat, and so compress well.
        vertices, facets = (np.diff(rows, axis=0, prepend=np.int32(0)).T for rows in (self._vertices, self._facets))
        return {"box": np.vstack(self.box), "vertices": vertices, "facets": facets, "margins": self._margins}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], dimension: int) -> MeshShape:
        vertices, facets = (
            checked(arrays, name, "i", dimension, None).T.cumsum(0, dtype=np.int32) for name in ("vertices", "facets")
        )
        margins = checked(arrays, "margins", "f", len(facets))
        if facets.min() < 0 or facets.max() >= len(vertices) or not 0 < margins.min() <= margins.max() <= 1:
            raise ValueError("the region's boundary is damaged")
        shape = cls(checked_box(arrays, "box", dimension), vertices, facets, margins)
        if not shape.volume() > 0:
            raise ValueError("the region's boundary encloses nothing")
        return shape


def facet_normals(corners: np.ndarray) -> np.ndarray:
    """Normals, not of unit length, of (n, d, d) corners: to the right of a segment, by the right hand on a triangle."""
    edge = corners[:, 1] - corners[:, 0]
    if corners.shape[1] == 2:
        return edge[:, ::-1] * [1, -1]
    return np.cross(edge, corners[:, 2] - corners[:, 0])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
