"""How much detail the dye has, which decides whether networks or a grid hold the flow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...data.snapshots import Snapshots
from ..tuning import checks
from .neighbours import Change, bursts


class Detail(NamedTuple):
    spacing: float  # of the samples
    on_lattice: bool  # whether they are points of one square or cubic grid, of that spacing
    length: float  # over which the dye changes by its spread, noise aside
    size: float  # of the region
    evenness: float  # the median over the mean of the squared change across that length: 0.45 if no place is blank


def measure_detail(snapshots: Snapshots) -> Detail:
    time, points, dye = snapshots[len(snapshots) // 2]
    rng, dimension, size = np.random.default_rng(0), snapshots.dimension, snapshots.region.size(time)
    local = snapshots.frame.local(points)
    tree, probes = (
        cKDTree(local, balanced_tree=False, compact_nodes=False),
        rng.integers(len(local), size=checks.DETAIL_PROBES),
    )
    spacing = _lattice_spacing(local[probes], float(np.median(tree.query(local[probes], [2])[0])))
    last = snapshots.frame.local(snapshots[-1].points[: checks.DETAIL_PROBES])
    on_lattice = spacing is not None and _off_lattice(np.r_[local[:1], last], spacing) < checks.OFF_LATTICE
    if spacing and on_lattice and not snapshots.from_camera:
        # A few of a grid's points are scattered samples: as a picture they would be nothing but holes.
        on_lattice = bool(np.median(tree.query(local[probes], [dimension + 3])[0]) < checks.FULL_LATTICE * spacing)
    spacing = spacing if spacing and on_lattice else size / len(local) ** (1 / dimension)
    dye = dye.clip(*np.quantile(dye, [checks.EXTREMES, 1 - checks.EXTREMES]))
    directions = rng.standard_normal((checks.DETAIL_PROBES, dimension))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    distances, differences, medians = [], [], []
    for radius in spacing * 2.0 ** np.arange(checks.DETAIL_OCTAVES):
        others = tree.query(local[probes] + radius * directions)[1]
        apart = others != probes
        distances.append(np.square(local[others] - local[probes]).sum() / max(apart.sum(), 1))
        differences.append(np.square(dye[others] - dye[probes]).sum() / max(apart.sum(), 1))
        medians.append(np.median(np.square(dye[others] - dye[probes])))
    # Noise adds the same to the difference at any distance, so only growth counts, and only beyond its own scatter.
    growth = np.diff(differences) - checks.CLEAR_GROWTH * (2 / checks.DETAIL_PROBES) ** 0.5 * np.array(differences[:-1])
    steepness = max((growth / np.maximum(np.diff(distances), spacing**2)).max(), 1e-300)
    length = min(float(np.sqrt(dye.var() / steepness)), size) or size
    nearest = np.abs(np.sqrt(distances) - length).argmin()
    return Detail(spacing, on_lattice, length, size, float(medians[nearest] / (differences[nearest] + 1e-300)))


def _lattice_spacing(local: np.ndarray, nearest: float) -> float | None:
    """The spacing, from the furthest points since coordinates may have been rounded."""
    extent = np.ptp(local, axis=0).max()
    if not 0 < nearest <= extent:
        return None
    spacing = float(extent / round(extent / nearest))
    return spacing if _off_lattice(local, spacing) < checks.OFF_LATTICE else None


def _off_lattice(local: np.ndarray, spacing: float) -> float:
    steps = (local - local[0]) / spacing
    return float(np.abs(steps - steps.round()).max())


def suits_a_grid(snapshots: Snapshots, change: Change, detail: Detail) -> bool | None:
    """Networks need few samples, but they hold little detail, and they invent the dye between distant frames.

    None if the dye alone does not tell.
    """
    dimension = snapshots.dimension
    too_few = max(map(len, bursts(snapshots, change))) < checks.FEWEST_SNAPSHOTS
    least_side = (checks.LEAST_SIDE_OF_A_PAIR if too_few else checks.LEAST_SIDE)[dimension]
    if snapshots.steady or detail.size < least_side * detail.spacing:
        return False
    few, many = (features * detail.length for features in checks.FEATURES[dimension])
    if detail.evenness < checks.PATCHY:
        few = many = checks.PATCHY_FEATURES * many
    if detail.size > many or too_few or (change.jumps and detail.on_lattice):
        return True
    return None if detail.size > few else False
