"""Walls, at rest or moving, as their own velocities with their normals."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.errors import InputError
from ..data.known import KnownVelocity
from ..geometry.region import Region
from ..geometry.wall import Patches, Wall, check_wetted, wetted_patches
from .sampling import leaves, points_of
from .seams import locator_of
from .walls import wall_of

_POINTS_AT_REST = {2: 10_000, 3: 100_000}
_MOMENTS, _POINTS_A_MOMENT = 101, {2: 400, 3: 4000}  # of a wall that moves


def moves(series: Any) -> bool:
    """Of a sequence of meshes with `times`, which may be None."""
    first = _points(series[0])
    return series.times is not None and any(not np.array_equal(_points(mesh), first) for mesh in series)


def wall_at_rest(mesh: Any, region: Region, label: str, reach: float = 0) -> KnownVelocity:
    times = region.times_of_shapes[:: len(region.times_of_shapes) // 5 + 1]
    wall, count = wall_of(mesh, region, label), _POINTS_AT_REST[region.frame.dimension]
    patches = wetted_patches(wall, region, count, times, reach)
    check_wetted(patches, region, label)
    return KnownVelocity(patches.points, None, np.zeros_like(patches.points), patches.normals)


def moving_wall(series: Any, region: Region, label: str) -> KnownVelocity:
    """Each point of the mesh is a point of the solid, and follows a cubic through its nearest four places."""
    times, frame, wall = np.asarray(series.times), region.frame, wall_of(series[0], region, label)
    _require_covered(times, region, label)
    first = _points(series[0])
    nearest = list(map(locator_of(first).FindClosestPoint, frame.world(wall.vertices).tolist()))
    shifts = []
    for points in map(_points, series):
        if points.shape != first.shape:
            raise InputError(
                f"{label} has other points at each time, so it does not show how they move. "
                "Give one mesh that deforms, or the wall's velocity as --velocity."
            )
        shifts.append((points - first)[nearest] @ frame.axes.T)
    parts = []
    for time in np.linspace(*region.time_span, _MOMENTS).tolist():
        near = np.argsort(np.abs(times - time))[:4]
        span = np.ptp(times[near])
        weights = np.linalg.inv(np.vander((times[near] - time) / span, increasing=True))[:2]
        shift, rate = np.tensordot(weights, [shifts[step] for step in near], 1)
        now = wall._replace(vertices=wall.vertices + shift)
        patches = wetted_patches(now, region, _POINTS_A_MOMENT[frame.dimension], [time])
        velocity = _at_patches(rate / span, now, patches, region) @ frame.axes
        parts.append((patches.points, np.full(len(velocity), time), velocity, patches.normals))
    found = KnownVelocity(*map(np.concatenate, zip(*parts)))
    if not len(found.points):
        raise region.outside_error(label)
    return found


def _require_covered(times: np.ndarray, region: Region, label: str) -> None:
    (first, last), slack = region.time_span, 0.01 * np.diff(times).min()
    if region.steady:
        raise InputError(f"{label} moves, so the flow is not steady. Leave out --steady.")
    if times[0] > first + slack or times[-1] < last - slack:
        raise InputError(
            f"{label} moves from time {times[0]:.10g} to {times[-1]:.10g}, but the data runs from {first:.10g} to "
            f"{last:.10g}. Give it on the data's clock, or cut the data with --time-range."
        )


def _points(mesh: Any) -> np.ndarray:
    return np.concatenate([points_of(part) for part in leaves(mesh)])


def _at_patches(values: np.ndarray, wall: Wall, patches: Patches, region: Region) -> np.ndarray:
    """From the vertices, linearly within each facet."""
    corners, own = (array[wall.facets[patches.facets]] for array in (wall.vertices, values))
    offsets = region.frame.local(patches.points)[:, None] - corners[:, :1]
    return own[:, 0] + (offsets @ np.linalg.pinv(corners[:, 1:] - corners[:, :1]) @ (own[:, 1:] - own[:, :1]))[:, 0]
