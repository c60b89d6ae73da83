"""Which parts of a shape hang together. In doubt they do, since a false split would put a jump into the pressure."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from ..orientation import components
from .cloud import CloudShape
from .cut import CutShape
from .grid import GridShape
from .mesh import MeshShape
from .shape import Shape

# For each point a number that those of one connected part share, or -1 if it is in none.
Labeller = Callable[[np.ndarray], np.ndarray]


def labeller_of(shape: Shape) -> Labeller | None:
    """None if the shape is plainly of one piece."""
    if isinstance(shape, MeshShape):
        return _by_shells(shape)
    if isinstance(shape, CloudShape):
        return _by_runs(shape.reach)
    if isinstance(shape, CutShape):
        return _by_runs(_cells_of(shape))
    return _by_runs(shape) if isinstance(shape, GridShape) else None


def _cells_of(shape: CutShape) -> GridShape:
    """With the cells along the boundary, where a vessel may be too thin to hold any cell's centre."""
    grid, outline = shape.coarser(), shape.whole.outline()
    cells = (grid.box.to_unit(outline[shape.cut.in_body(outline)]) * grid.counts).astype(int)
    mask = grid.mask()
    for offset in itertools.product((-1, 0, 1), repeat=mask.ndim):
        mask[tuple((cells + offset).clip(0, grid.counts - 1).T)] = True
    return GridShape(grid.box, mask)


def _by_runs(shape: GridShape) -> Labeller | None:
    """Runs of cells along the last axis, joined to those that they touch, if only at a corner."""
    mask = np.pad(shape.mask(), 1)
    sides, flat = mask.shape, mask.ravel()
    edges = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    starts, stops = edges[::2], edges[1::2]
    strides = np.array(mask.strides)
    offsets = np.array(list(itertools.product((-1, 0, 1), repeat=mask.ndim))) @ strides

    def run_at(cells: np.ndarray) -> np.ndarray:
        run = np.searchsorted(starts, cells, "right") - 1
        return np.where(cells < stops[run], run, -1)

    # Of two runs that touch, one begins beside the other.
    beside = run_at(starts + offsets[:, None])
    part = components(len(starts), np.nonzero(beside >= 0)[1], beside[beside >= 0])

    def label(points: np.ndarray) -> np.ndarray:
        index = np.floor(shape.box.to_unit(points) * shape.counts + 1).clip(0, np.array(sides) - 1)
        cells = index.astype(np.int64) @ strides
        runs = run_at(cells)
        for offset in offsets:  # for points on the very edge
            runs[runs < 0] = run_at(cells[runs < 0] + offset)
        return np.where(runs < 0, -1, part[runs])

    return label if part.any() else None


def _by_shells(shape: MeshShape) -> Labeller | None:
    """A point is of the smallest outer surface around it. Blocks that abut without sharing points are joined."""
    shells = sorted((shell for shell in shape.shells() if shell.volume() > 0), key=MeshShape.volume)
    if len(shells) < 2:
        return None
    bounds = [(own.min(0), own.max(0)) for own in map(MeshShape.beyond_corners, shells)]

    def shell_at(points: np.ndarray) -> np.ndarray:
        found = np.full(len(points), -1)
        for test in (MeshShape.in_body, MeshShape.contains):
            for number, (shell, (low, high)) in enumerate(zip(shells, bounds)):
                rows = np.flatnonzero((found < 0) & ((low <= points) & (points <= high)).all(1))
                if len(rows):
                    found[rows[test(shell, points[rows])]] = number
        return found

    outside = [shell.beyond_corners() for shell in shells]
    own, probes = np.repeat(np.arange(len(shells)), list(map(len, outside))), np.concatenate(outside)
    in_fluid = shape.in_body(probes)
    own, other = own[in_fluid], shell_at(probes[in_fluid])
    part = components(len(shells), own[other >= 0], other[other >= 0])
    return (lambda points: np.append(part, -1)[shell_at(points)]) if part.any() else None
