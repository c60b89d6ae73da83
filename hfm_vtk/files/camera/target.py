"""The corners of a chequerboard, or the dots of a square lattice, in a picture."""

from __future__ import annotations

from collections import deque
from itertools import permutations, product

import cv2
import numpy as np
from scipy.spatial import KDTree

from ...core.errors import InputError

_FEWEST = 12  # corners or dots
_SEEDS = 5
_CATCH = 0.25  # of a step, within which the next dot is looked for
_MOST_SKEW = 0.4  # the cosine between the lattice's axes; a hexagonal one has a half
_LONGEST_SIDE = 1600  # pixels; a chequerboard is looked for in a smaller copy


def pairs_in_picture(counts: np.ndarray, label: str) -> np.ndarray:
    """Rows of column, row, x and y, in spacings from the bottom left of the pattern, with x to the right and y up."""
    known = np.nan_to_num(counts)
    low, high = np.percentile(known, (0.2, 99.8))
    grey = np.rint(np.clip((known - low) / ((high - low) or 1), 0, 1) * 255).astype(np.uint8)
    pairs = max(_dots(grey), _dots(255 - grey), key=len)
    pairs = pairs if len(pairs) >= _FEWEST else _corners(grey)
    if len(pairs) < _FEWEST:
        raise InputError(
            f"{label} shows no chequerboard or lattice of dots. Give a sharp picture with at least {_FEWEST} inner "
            "corners or dots, or a table of column, row, x and y."
        )
    pixels, places = pairs[:, :2], pairs[:, 2:]
    steps = np.linalg.lstsq(places - places.mean(0), pixels - pixels.mean(0))[0]
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    if abs(steps[0] @ steps[1]) > _MOST_SKEW:
        raise InputError(f"{label} shows a lattice that is not square, or seen very obliquely. Give point pairs.")
    turns = [np.array(rows) * signs for rows in permutations(np.eye(2)) for signs in product((1, -1), repeat=2)]
    places = places @ max(turns, key=lambda turn: np.trace(turn.T @ steps * (1, -1)))
    return np.column_stack([pixels, places - places.min(0)])


def _corners(grey: np.ndarray) -> np.ndarray:
    shrink = -(-max(grey.shape) // _LONGEST_SIDE)
    rows, columns = (size // shrink for size in grey.shape)
    small = cv2.resize(grey[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA)
    for further in (0, cv2.CALIB_CB_EXHAUSTIVE | cv2.CALIB_CB_NORMALIZE_IMAGE):
        found, corners, board = cv2.findChessboardCornersSBWithMeta(small, (3, 3), cv2.CALIB_CB_LARGER | further)
        if found and board.size >= _FEWEST:
            pixels = (corners.reshape(-1, 2) + 0.5) * shrink - 0.5
            return np.column_stack([pixels, list(np.ndindex(board.shape))])
    return np.empty((0, 4))


def _dots(grey: np.ndarray) -> np.ndarray:
    """Dark ones. OpenCV's findCirclesGrid must be told their number, and must see them all."""
    wanted = cv2.SimpleBlobDetector.Params()
    wanted.minThreshold, wanted.maxThreshold, wanted.thresholdStep = 20, 240, 20
    wanted.minArea, wanted.maxArea, wanted.minDistBetweenBlobs, wanted.minConvexity = 6, grey.size / 30, 3, 0.85
    blobs = np.array([(*blob.pt, blob.size) for blob in cv2.SimpleBlobDetector.create(wanted).detect(grey)])
    if len(blobs) < _FEWEST:
        return np.empty((0, 4))
    centres, sizes = blobs[:, :2], blobs[:, 2:]
    whole = ((centres > 0.6 * sizes) & (centres < np.array(grey.shape[::-1]) - 1 - 0.6 * sizes)).all(1)
    # The median by area, so that dust does not outvote the dots.
    usual = np.quantile(sizes, 0.5, weights=sizes**2, method="inverted_cdf")
    centres = centres[whole & (sizes[:, 0] > usual / 2.5)]
    if len(centres) < _FEWEST:
        return np.empty((0, 4))
    tree = KDTree(centres)
    seeds = tree.query(np.median(centres, axis=0), _SEEDS)[1]
    lattice = max((_grown(tree, seed) for seed in seeds), key=len)
    if len(lattice) < len(centres) / 3 or not _stand_apart(lattice, grey):
        return np.empty((0, 4))
    return np.array([(*centre, *place) for place, centre in lattice.items()])


def _grown(tree: KDTree, seed: int) -> dict[tuple[int, int], np.ndarray]:
    """The dots by their places in a lattice. Each step is foreseen from the one before, and so follows a distortion."""
    centres = tree.data
    nearest, *others = centres[tree.query(centres[seed], 7)[1][1:]] - centres[seed]
    across = [own for own in others if abs(own @ nearest) < 0.75 * np.linalg.norm(own) * np.linalg.norm(nearest)]
    lattice, taken = {(0, 0): centres[seed]}, {seed}
    queue = deque([((0, 0), np.array([nearest, step])) for step in across[:1]])
    while queue:
        place, steps = queue.popleft()
        for axis, sign in product((0, 1), (1, -1)):
            beside = place[0] + sign * (1 - axis), place[1] + sign * axis
            miss, dot = tree.query(lattice[place] + sign * steps[axis])
            if beside not in lattice and dot not in taken and miss < _CATCH * np.linalg.norm(steps[axis]):
                lattice[beside], onward = centres[dot], steps.copy()
                onward[axis] = sign * (centres[dot] - lattice[place])
                taken.add(dot)
                queue.append((beside, onward))
    return lattice


def _stand_apart(lattice: dict[tuple[int, int], np.ndarray], grey: np.ndarray) -> bool:
    """A chequerboard's black squares are a lattice too, of another spacing. But they touch at their corners."""
    cells = [(own, lattice.get((i + 1, j)), lattice.get((i + 1, j + 1))) for (i, j), own in lattice.items()]
    probes = [(a, (a + b) / 2, (a + c) / 2) for a, b, c in cells if b is not None and c is not None]
    if not probes:
        return False
    columns, rows = np.rint(probes).astype(int).T
    dot, between, ground = cv2.blur(grey, (3, 3))[rows, columns].mean(1)
    return bool(ground - between < 0.25 * (ground - dot))
