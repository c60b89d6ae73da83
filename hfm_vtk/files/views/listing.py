"""views.json: the list of cameras, and the region that they look at."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...data.snapshots import Snapshots
from ...data.times import Clock
from ...geometry.rays import project, rays_of
from ..conditions import read_region_in_space
from ..readers import beside
from .axisymmetric import axis_of_region, without_swirl
from .geometry import GEOMETRY_KEYS, geometry_of
from .pictures import Film, film_of, view_of
from .schlieren import film_of_displacements
from .tomography import snapshots_of_views

_STILLS = ("background", "mask", "flat_field")
_KEYS = ("frames", "displacements", *_STILLS, *GEOMETRY_KEYS, "t0", "name")
_PROBES = 40  # along each side of the space in which the cameras' common volume is looked for


def read_views(
    path: Path, read: Callable[..., Snapshots], options: Mapping[str, Any], bounds: Any, axisymmetric: bool
) -> Snapshots:
    """`read` is given each view's frames with the `options`."""
    for name in ("pixel_size", "calibration"):
        if options.get(name) is not None:
            raise InputError(f"The projections in {path} set the scale. Leave out --{name.replace('_', '-')}.")
    cameras, films, sources = [], [], [path]
    left_out: list[str] = []
    for number, entry in enumerate(_entries(path), 1):
        cameras.append(geometry_of(entry, path.parent, f"View {number} of {path}"))
        own = {**options, **{name: _named(path, entry[name]) for name in _STILLS if entry.get(name) is not None}}
        own["t0"], own["dark_dye"] = entry.get("t0", own["t0"]), bool(own["dark_dye"] or cameras[-1].absorbing)
        if "displacements" in entry:
            sources.append(beside(path, entry["displacements"]))
            films.append(film_of_displacements(str(sources[-1]), Clock(own["dt"], own["t0"], own["stride"] or 1)))
        else:
            flat = read(_named(path, entry["frames"]), **{**own, "pixel_size": 1, "binning": None})
            films.append(film_of(flat, own["dark_dye"], own["binning"]))
            sources += flat.sources
            left_out += [f"{phrase} in view {number}" for phrase in flat.samples.left_out]
    bounds = _seen_by_all([camera.projection for camera in cameras], films, path) if bounds is None else bounds
    region, files = read_region_in_space(bounds)
    axis = axis_of_region(region) if axisymmetric else None
    views = [view_of(film, camera.projection, region, camera.undistort) for film, camera in zip(films, cameras)]
    snapshots = snapshots_of_views(views, region, str(path), axis, options["steady"], all(own.timed for own in films))
    samples = replace(snapshots.samples, left_out=tuple(left_out))
    return without_swirl(replace(snapshots, samples=samples, sources=(*sources, *files)))


def _entries(path: Path) -> list[dict[str, Any]]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}. Write a backslash in a path as /.") from error
    entries = content.get("views") if isinstance(content, dict) else content
    if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
        raise InputError(f'{path} lists no views. Write {{"views": [{{"frames": "a.tif", "projection": [...]}}]}}.')
    for number, entry in enumerate(entries, 1):
        if unknown := [key for key in entry if key not in _KEYS]:
            raise InputError(f"View {number} of {path} has the unknown key {unknown[0]!r}. Use {', '.join(_KEYS)}.")
        if ("frames" in entry) == isinstance(entry.get("displacements"), str):
            raise InputError(f'View {number} of {path} needs either "frames" or "displacements", as a file\'s name.')
    return entries


def _named(listing: Path, names: Any) -> Path | list[Path]:
    if isinstance(names, str):
        return beside(listing, names)
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InputError(f"{listing} has {names!r:.40} in place of a file. Give its name in quotes.")
    return [beside(listing, name) for name in names]


def _seen_by_all(projections: Sequence[np.ndarray], films: Sequence[Film], path: Path) -> np.ndarray:
    """The bounds of the volume that is in every picture."""
    corners = [np.array([film.pixels[0, 0], film.pixels[-1, -1]], float) for film in films]
    middles = [rays_of(projection, own.mean(0)[None]) for projection, own in zip(projections, corners)]
    across = [np.eye(3) - direction.T @ direction for _, direction in middles]
    missing = InputError(f"The views of {path} do not show how deep the fluid is. Bound it with --region.")
    if np.linalg.eigvalsh(np.mean(across, 0))[0] < 0.02:
        raise missing
    centre = np.linalg.solve(sum(across), sum(part @ point[0] for part, (point, _) in zip(across, middles)))
    points, directions = rays_of(projections[0], corners[0])
    reach = 1.5 * np.linalg.norm(np.cross(centre - points, directions), axis=1).max()
    probes = centre + reach * (np.indices((_PROBES,) * 3).reshape(3, -1).T * (2 / (_PROBES - 1)) - 1)
    for projection, (first, last) in zip(projections, corners):
        pixels = project(projection, probes)
        probes = probes[((pixels - first) * (last - pixels) >= 0).all(1)]
    if len(probes) < 64:
        raise missing
    return np.column_stack([probes.min(0), probes.max(0)]).ravel()
