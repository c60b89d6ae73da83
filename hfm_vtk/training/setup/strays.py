"""Finds the false vectors of PIV and PTV, by the normalised median test (Westerweel and Scarano, 2005)."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...data.known import KnownVelocity
from ..tuning import checks


def without_strays(known: KnownVelocity) -> KnownVelocity:
    kept = np.ones(len(known.points), bool)
    times = np.zeros(len(kept)) if known.times is None else known.times
    order = np.argsort(times, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(times[order])) + 1):
        if len(rows) > 4 * checks.STRAY_NEIGHBOURS:
            kept[rows] = ~_strays(known.points[rows], np.nan_to_num(known.velocity[rows]))
    return known.take(kept)


def _strays(points: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    around = velocity[cKDTree(points).query(points, checks.STRAY_NEIGHBOURS + 1)[1][:, 1:]]
    middle = np.median(around, axis=1)
    scatter = np.median(np.linalg.norm(around - middle[:, None], axis=2), axis=1)
    return np.linalg.norm(velocity - middle, axis=1) > checks.STRAY * (
        scatter + checks.USUAL_SCATTER * np.median(scatter)
    )
