"""A round vessel or jet, for which one view is enough."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize

from ...core.errors import InputError
from ...data.known import KnownVelocity
from ...data.snapshots import Snapshots
from ...geometry.axis import Axis
from ...geometry.cuts import shape_within
from ...geometry.frame import SPACE, principal_axes
from ...geometry.region import Region
from ...geometry.shapes.mesh import unit
from ...geometry.wall import Wall
from .pictures import Film, film_of, view_of
from .tomography import snapshots_of_views

_ROUND = 0.96  # the share of a round region that stays in it when it is turned
_MIRRORED = 0.2  # of the picture's variance, that its halves may differ by
_STATIONS, _RADII, _SIDES = 96, 400, 48  # of a solid of revolution, and the probes for its radius
_COPIES = 8  # about the axis, of each velocity that is known in the picture's plane


def axis_of_region(region: Region) -> Axis:
    time = region.time_span[0]
    points = region.quadrature(time)
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, len(points))
    axes = [Axis(points.mean(0), direction) for direction in principal_axes(points - points.mean(0))]
    shares = [region.contains(axis.revolved(points, angles), time).mean() for axis in axes]
    if max(shares) < _ROUND:
        raise InputError(
            "--axisymmetric needs a round --region, whose axis is the flow's. Give a closed, round surface."
        )
    return axes[np.argmax(shares)]


def without_swirl(snapshots: Snapshots) -> Snapshots:
    """Dye that is the same all round shows no swirl, so there is taken to be none."""
    if snapshots.axis is None:
        return snapshots
    points = snapshots.region.quadrature(snapshots.times[0])
    around = unit(np.cross(snapshots.axis.direction, snapshots.axis.split(points)[1]))
    return replace(snapshots, known=(*snapshots.known, KnownVelocity(points, None, 0 * points, around)))


def revolved(flat: Snapshots, dark_dye: bool, name: str) -> Snapshots:
    """From frames taken across the axis, with their mask and walls. The picture's plane holds the axis."""
    if not flat.from_camera:
        raise InputError(f"--axisymmetric is for camera frames, and {name} has coordinates. Leave it out.")
    film, (x, y, _) = film_of(flat, dark_dye, None), flat.samples.layout(0).axes
    step = x[1] - x[0]
    projection = np.array([[1, 0, 0, -x[0]], [0, -1, 0, y[-1]], [0, 0, 0, step]]) / step
    angle, column, row = _mirror_line(film, name)
    axis = Axis(np.array([x[0] + column * step, y[-1] - row * step, 0]), np.array([np.cos(angle), -np.sin(angle), 0]))
    region = _solid(flat.region, axis)
    snapshots = snapshots_of_views([view_of(film, projection, region)], region, name, axis, flat.steady, film.timed)
    known = tuple(_all_round(own, axis) for own in flat.known)
    return without_swirl(replace(snapshots, known=known, sources=flat.sources))


def _mirror_line(film: Film, name: str) -> tuple[float, float, float]:
    """Its angle, and a column and row on it."""
    side = -(-max(film.pixels.shape[:2]) // 128)
    frames = np.array([film.frame(step) for step in range(0, len(film.times), len(film.times) // 6 + 1)])
    seen = np.isfinite(frames).any(0)
    frames = ndimage.gaussian_filter(np.nan_to_num(frames), (0, side, side))[:, ::side, ::side]
    places = np.argwhere(seen[::side, ::side]).astype(float)[:, ::-1]
    weights = frames.std(0)[seen[::side, ::side]] + 1e-300
    centre, values = np.average(places, 0, weights), frames[:, seen[::side, ::side]]

    def mismatch(line: np.ndarray) -> float:
        normal = np.array([-np.sin(line[0] / 50), np.cos(line[0] / 50)])
        images = (places - 2 * ((places - centre) @ normal - line[1])[:, None] * normal).T[::-1]
        mirrored = np.array([ndimage.map_coordinates(frame, images, order=1, cval=np.nan) for frame in frames])
        shown = np.isfinite(mirrored[0])
        if weights[shown].sum() < 0.6 * weights.sum():
            return 10.0
        return float(np.mean((mirrored - values)[:, shown] ** 2) / (2 * values[:, shown].var() + 1e-300))

    starts = sorted(
        ((50 * angle, 0.0) for angle in np.arange(24) * np.pi / 24), key=lambda own: mismatch(np.array(own))
    )
    simplexes = (np.add(start, [[0, 0], [2, 0], [0, 2]]) for start in starts[:3])
    options = {"xatol": 0.01, "fatol": 1.0}
    tries = [
        optimize.minimize(mismatch, own[0], method="Nelder-Mead", options={**options, "initial_simplex": own})
        for own in simplexes
    ]
    best = min(tries, key=lambda result: result.fun)
    if best.fun > _MIRRORED:
        raise InputError(
            f"The dye in {name} is not mirrored about any line, as --axisymmetric needs. "
            "Film both sides of the axis, and give a --background."
        )
    angle = best.x[0] / 50
    column, row = side * (centre + best.x[1] * np.array([-np.sin(angle), np.cos(angle)]))
    return angle, column, row


def _solid(flat: Region, axis: Axis) -> Region:
    """The largest round body whose section lies within the flat region."""
    time, outward = flat.time_span[0], np.array([-axis.direction[1], axis.direction[0], 0])
    along, away = axis.split(flat.frame.world(flat.shapes[0].outline()))
    stations = np.linspace(along.min(), along.max(), _STATIONS + 2)[1:-1]
    stations[[0, -1]] += (stations[1] - stations[0]) * np.array([-0.99, 0.99])
    middles = axis.point + stations[:, None] * axis.direction
    probes = (np.arange(_RADII) + 0.5) / _RADII * np.linalg.norm(away, axis=1).max()
    reach = [
        flat.contains((middles[:, None] + sign * probes[:, None] * outward).reshape(-1, 3), time, margin=False)
        .reshape(-1, _RADII)
        .cumprod(1)
        .sum(1)
        * (2 * probes[0])
        for sign in (1, -1)
    ]
    # A mask's steps fall differently on the two sides, so where they nearly agree their mean is the better one.
    radii = np.minimum(np.mean(reach, 0), 1.1 * np.minimum(*reach))
    if not radii.any():
        raise InputError("The axis of the dye lies outside the mask or --region. Keep both sides of it.")
    middles, radii = middles[radii > 0], radii[radii > 0]
    rims = (middles + radii[:, None] * outward)[:, None].repeat(_SIDES, 1)
    rings = axis.revolved(rims, np.arange(_SIDES) * (2 * np.pi / _SIDES))
    numbers = np.pad(2 + np.arange(rings[..., 0].size).reshape(-1, _SIDES), ((1, 1), (0, 0)), constant_values=(0, 1))
    beside = np.roll(numbers, 1, axis=1)
    lower = np.stack([numbers[1:-1], beside[1:-1], numbers[2:]], -1)
    upper = np.stack([beside[:-2], beside[1:-1], numbers[1:-1]], -1)
    facets = np.r_[lower.reshape(-1, 3), upper.reshape(-1, 3)]
    surface = Wall(np.r_[middles[[0, -1]], rings.reshape(-1, 3)], facets, "The round region")
    return Region(SPACE, [time], [shape_within(surface, SPACE)], steady=True)


def _all_round(known: KnownVelocity, axis: Axis) -> KnownVelocity:
    points, times, velocity, normals = known.take(np.tile(np.arange(len(known.points)), _COPIES))
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, len(points))
    normals = None if normals is None else axis.turned(normals, angles)
    return KnownVelocity(axis.revolved(points, angles), times, axis.turned(np.nan_to_num(velocity), angles), normals)
