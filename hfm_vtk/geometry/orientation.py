"""Turning the facets of a curve or surface to face one way, whichever way they were stored."""

from __future__ import annotations

import numpy as np


def oriented(facets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The facets, turned to agree with their neighbours, and the number of the connected piece that each is in."""
    joints, directions = _joints(facets)
    order = np.argsort(joints, kind="stable")
    # Where three or more facets meet, nothing says which of them continue each other.
    first, second = order[np.bincount(joints)[joints[order]] == 2].reshape(-1, 2).T
    clash = directions[first] == directions[second]
    first, second = first // facets.shape[1], second // facets.shape[1]
    # Each facet has two faces, 2 k and 2 k + 1, and the faces on one side of a piece are connected.
    links = np.r_[2 * first, 2 * first + 1], np.r_[2 * second + clash, 2 * second + ~clash]
    front, back = components(2 * len(facets), *links).reshape(-1, 2).T
    return turned(facets, back < front), np.unique(np.minimum(front, back), return_inverse=True)[1]


def turned(facets: np.ndarray, which: np.ndarray) -> np.ndarray:
    return np.where(which[:, None], facets[:, ::-1], facets)


def loose_vertices(facets: np.ndarray) -> np.ndarray:
    """Those on the ends of segments, or edges of triangles, that meet no other. A closed surface has none."""
    joints = _joints(facets)[0]
    loose = (np.bincount(joints) % 2 == 1)[joints].reshape(facets.shape)
    return np.unique(facets[loose | np.roll(loose, 1, axis=1) if facets.shape[1] == 3 else loose])


def row_numbers(rows: np.ndarray) -> np.ndarray:
    """Equal numbers for equal rows of indices. NumPy's own `unique` over rows is many times slower."""
    number = rows[:, 0].astype(np.int64)
    for column in rows.T[1:]:
        number = np.unique(number * (int(column.max(initial=0)) + 1) + column, return_inverse=True)[1]
    return number


def _joints(facets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each end or edge of each facet in turn, and a direction that neighbours have opposite."""
    if facets.shape[1] == 2:
        return facets.ravel(), np.tile([False, True], len(facets))
    edges = np.stack([facets, np.roll(facets, -1, axis=1)], axis=-1).reshape(-1, 2)
    return row_numbers(np.sort(edges, axis=1)), edges[:, 0] < edges[:, 1]


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest one that links lead to."""
    root = np.arange(count)
    while not np.array_equal(a := root[first], b := root[second]):
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(further := root[root], root):
            root = further
    return root
