"""One data set of a step, and which of its cells and points count: no ghosts, blanks or boundary faces."""

from __future__ import annotations

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkDataSetAttributes as Flags

from .cells import (
    bare_copy,
    cell_centres,
    cells_touching,
    geometry,
    is_structured,
    points_in,
    top_cells,
    top_dimension,
    with_points_of,
)

_GHOST_CELL = Flags.DUPLICATECELL | Flags.REFINEDCELL | Flags.HIDDENCELL


class Part:
    """The geometry of a data set whose concentration is at its cells or else at its points."""

    def __init__(self, dataset: Any, at_cells: bool) -> None:
        self.dataset = bare_copy(dataset)
        self.at_cells = at_cells
        self.dimension = top_dimension(dataset)
        self.signature = geometry(self.dataset) + [flags.copy() for flags in _ghost_flags(dataset)]
        cell_flags, self._point_flags = self.signature[-2:]
        self.cells = top_cells(self.dataset)
        if len(cell_flags):
            self.cells &= cell_flags & _GHOST_CELL == 0
        if len(self.cells) and (self._point_flags & Flags.HIDDENPOINT).any():
            self.cells &= ~cells_touching(self.dataset, self._point_flags & Flags.HIDDENPOINT != 0)

    def carried_to(self, dataset: Any, at_cells: bool) -> Part | None:
        """This part if `dataset` equals it, one that shares its cells if only the points have moved, or else None."""
        signature = geometry(dataset) + _ghost_flags(dataset)
        if at_cells != self.at_cells or not _all_equal(self.signature[1:], signature[1:]):
            return None
        if np.array_equal(self.signature[0], signature[0]):
            return self
        if is_structured(dataset) or self.signature[0].shape != signature[0].shape:
            return None
        moved = copy(self)
        moved.dataset = with_points_of(self.dataset, dataset)
        moved.signature = geometry(moved.dataset)[:1] + self.signature[1:]
        return moved

    def is_twin_of(self, other: Part) -> bool:
        return other.at_cells == self.at_cells and _all_equal(self.signature, other.signature)

    @cached_property
    def nodes(self) -> np.ndarray:
        """Which points belong to a cell that counts; all of them where there is no surface or volume."""
        if self.dimension < 2:
            return np.ones(self.dataset.GetNumberOfPoints(), bool)
        return points_in(self.dataset, self.cells)

    def sites(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each value of the concentration array lies, and which of them are samples, given the points."""
        if self.at_cells:
            return cell_centres(self.dataset), self.cells
        counted = self.nodes & (self._point_flags == 0) if len(self._point_flags) else self.nodes
        return points, counted


def _ghost_flags(dataset: Any) -> list[np.ndarray]:
    """The flags of the cells and of the points, each empty where there are none."""
    arrays = [data.GetArray(Flags.GhostArrayName()) for data in (dataset.GetCellData(), dataset.GetPointData())]
    return [np.empty(0, np.uint8) if array is None else vtk_to_numpy(array).astype(np.uint8) for array in arrays]


def _all_equal(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    return len(first) == len(second) and all(map(np.array_equal, first, second))
