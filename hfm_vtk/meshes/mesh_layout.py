"""Where the samples of a mesh lie, and which values of its arrays they take."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..data.layout import Layout, thinned
from ..geometry.frame import Frame
from ..geometry.shapes.grid import shape_of_grid
from ..geometry.shapes.shape import Shape
from .cells import cells_touching, extract, index_to_world, is_structured, joined, point_counts, probe_cells
from .parts import Part
from .sampling import points_of
from .seams import merge_points
from .slabs import find_slab


class MeshLayout(Layout):
    """The samples of the parts of one step: ghosts dropped, seams merged and a slab taken at its mid-plane."""

    def __init__(self, parts: Sequence[Part], label: str) -> None:
        self.parts = parts
        self._twins = [(a, b) for a, b in combinations(range(len(parts)), 2) if parts[a].is_twin_of(parts[b])]
        self.cell_dimension = parts[0].dimension if parts[0].dimension > 1 else 0
        positions = [points_of(part.dataset) for part in parts]
        nodes = joined([_marked(own, part.nodes) for part, own in zip(parts, positions)])
        if not np.isfinite(nodes).all():
            raise InputError(f"{label} has points whose coordinates are NaN or infinite. Remove or correct them.")
        solid = [part for part in parts if self.cell_dimension and part.cells.any()]
        probed = [corners for part in solid for corners in probe_cells(part.dataset, part.cells)]
        slab = find_slab(solid, nodes, probed, label) if solid and self.cell_dimension == 3 else None
        self._outline = thinned(nodes) if slab is None else slab.flatten(thinned(nodes))

        sites, counted = (joined(arrays) for arrays in zip(*map(Part.sites, parts, positions)))
        self._counted = counted
        points = _marked(sites, counted)
        # Each is None where it would change nothing.
        self._taken: np.ndarray | None = None if counted.all() else np.flatnonzero(counted)  # The values to use.
        self._sample_of: np.ndarray | None = None  # For each counted site.
        self._layers: np.ndarray | None = None  # For each taken value, the sample that it is averaged into.
        if len(points) and not (len(parts) == 1 and _is_lattice(parts[0].dataset)):
            points = self._merge_seams(points, min(1e-6 * np.abs(nodes).max(), _small_length(probed, nodes)))
        if slab is not None:
            self.half_thickness = slab.half_thickness
            points = self._merge_layers(slab.flatten(points), _small_length(probed, nodes))
        super().__init__(points)

    @property
    def nbytes(self) -> int:
        return 2 * self.points.nbytes + sum(array.nbytes for part in self.parts for array in part.signature)

    def values(self, arrays: Sequence[np.ndarray], label: str) -> np.ndarray:
        """The samples' values, as a new array, from each part's concentration."""
        for a, b in self._twins:
            if not np.array_equal(arrays[a], arrays[b], equal_nan=True):
                raise InputError(f"{label} holds two different snapshots at the same time. Remove or retime one.")
        values = np.concatenate(arrays) if self._taken is None else joined(arrays)[self._taken]
        return values if self._layers is None else np.bincount(self._layers, values) / np.bincount(self._layers)

    def outline(self, kept: np.ndarray | None) -> np.ndarray:
        return self._outline

    def shape(self, frame: Frame, kept: np.ndarray | None) -> Shape:
        cells = [part.cells for part in self.parts] if kept is None or not self.cell_dimension else self._filled(kept)
        if not self.cell_dimension or not any(marks.any() for marks in cells):
            return super().shape(frame, kept)
        first = self.parts[0].dataset
        if len(self.parts) == 1 and first.IsA("vtkImageData") and self.cell_dimension == frame.dimension:
            return _shape_of_image(first, cells[0], frame)
        from .shapes import shape_of_cells

        return shape_of_cells([extract(p.dataset, marks) for p, marks in zip(self.parts, cells) if marks.any()], frame)

    def _merge_seams(self, points: np.ndarray, tolerance: float) -> np.ndarray:
        first, sample_of = merge_points(points, tolerance)
        if len(first) == len(points):
            return points
        self._taken, self._sample_of = np.flatnonzero(self._counted)[first], sample_of
        return points[first]

    def _merge_layers(self, points: np.ndarray, tolerance: float) -> np.ndarray:
        first, layers = merge_points(points, tolerance)
        if len(first) < len(points):
            self._layers = layers
            self._sample_of = layers if self._sample_of is None else layers[self._sample_of]
        return points[first]

    def _filled(self, kept: np.ndarray) -> list[np.ndarray]:
        """For each part, the cells that count and have no missing value."""
        missing = np.zeros(len(self._counted), bool)
        missing[self._counted] = ~(kept if self._sample_of is None else kept[self._sample_of])
        ends = np.cumsum([len(part.cells if part.at_cells else part.nodes) for part in self.parts])
        return [
            part.cells & ~(own if part.at_cells else cells_touching(part.dataset, own))
            for part, own in zip(self.parts, np.split(missing, ends[:-1]))
        ]


def _shape_of_image(image: Any, cells: np.ndarray, frame: Frame) -> Shape:
    counts = point_counts(image)
    to_world = index_to_world(image)
    first_centre = to_world @ [*(image.GetExtent()[::2] + (counts > 1) / 2), 1]
    mask = cells.reshape(counts[counts > 1][::-1] - 1).T
    return shape_of_grid(frame, first_centre, to_world[:, :3].T[counts > 1], mask)


def _small_length(probed: Sequence[np.ndarray], nodes: np.ndarray) -> float:
    """A distance that no two neighbours in the mesh come near, however fine its boundary layers."""
    if not probed:
        return 1e-12 * float(np.ptp(nodes, axis=0).max())
    edges = np.linalg.norm(np.concatenate([corners[1:] - corners[0] for corners in probed]), axis=1)
    return 0.01 * float(edges[edges > 1e-10 * edges.max()].min(initial=edges.max()))


def _is_lattice(dataset: Any) -> bool:
    """Whether no two points can coincide. A curvilinear grid can close on itself."""
    return is_structured(dataset) and not dataset.IsA("vtkStructuredGrid")


def _marked(points: np.ndarray, marks: np.ndarray) -> np.ndarray:
    return points if marks.all() else points[marks]
