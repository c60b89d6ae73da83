"""The shapes that users cut their data to: bounds, and closed curves or surfaces."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.errors import InputError
from .frame import FLOAT32_STEP, Frame
from .orientation import loose_vertices, oriented, turned
from .region import Region
from .shapes.grid import GridShape
from .shapes.mesh import MeshShape, facet_normals, unit
from .shapes.shape import Box
from .wall import Wall

_BOX_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_BOX_FACES = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])


def time_range_in(given: Any) -> tuple[float, float]:
    first, last = _ranges_in(given, (2,), "The time range", "first,last")[0].tolist()
    return first, last


def _ranges_in(given: Any, counts: tuple[int, ...], name: str, form: str) -> np.ndarray:
    """Numbers as rows of a least and a greatest value."""
    try:
        numbers = np.array(given, float).ravel()
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if len(numbers) not in counts or not (numbers[::2] <= numbers[1::2]).all():
        raise InputError(f"{name} is {given!r:.80}. Give it as {form}, with the lower number of each pair first.")
    return numbers.reshape(-1, 2)


def box_of(bounds: Any) -> GridShape:
    low, high = _ranges_in(bounds, (6,), "The region", "xmin,xmax,ymin,ymax,zmin,zmax").T
    if not (np.isfinite(high - low) & (high > low)).all():
        raise InputError(f"The region is {bounds!r:.80}. Give it a finite size along each of x, y and z.")
    return GridShape(Box(low, np.diag(high - low)), np.ones((1, 1, 1), bool))


def shape_within_bounds(bounds: Any, region: Region) -> MeshShape:
    """The box of xmin, xmax, ymin, ymax and perhaps zmin, zmax, or in 2D its section with the plane."""
    frame = region.frame
    given = _ranges_in(bounds, (4, 6), "The region", "xmin,xmax,ymin,ymax[,zmin,zmax]")
    # Open sides end a little beyond the data.
    box = region.bounds + 0.2 * np.ptp(region.bounds, axis=1).max() * np.array([-1, 1])
    low, high = box[: len(given)].T
    beyond = (given[:, 0] > high).any() or (given[:, 1] < low).any()
    box[: len(given)] = given.clip(low[:, None], high[:, None])
    if frame.dimension == 3:
        vertices = frame.local(box[np.arange(3), _BOX_CORNERS])
        facets = np.concatenate([_BOX_FACES[:, :3], _BOX_FACES[:, [0, 2, 3]]])
    else:
        vertices = _section(box, frame)
        facets = np.column_stack([np.arange(len(vertices)), np.roll(np.arange(len(vertices)), -1)])
    if beyond or not len(vertices):
        raise region.outside_error(f"The region {','.join(f'{number:g}' for number in given.ravel())}")
    return shape_within(Wall(vertices, facets, "The region"), frame)


def _section(box: np.ndarray, frame: Frame) -> np.ndarray:
    """The corners of the polygon in which the plane meets a box."""
    reach = 2 * np.abs(box - frame.origin[:, None]).max()
    polygon = reach * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    for axis, side in np.ndindex(3, 2):
        depth = (frame.world(polygon)[:, axis] - box[axis, side]) * (1 - 2 * side)
        if not frame.axes[:, axis].any():
            depth += frame.half_thickness
        following = np.roll(depth, -1)
        crosses = depth * following < 0
        share = (depth / np.where(crosses, depth - following, 1))[:, None]
        crossings = polygon + share * (np.roll(polygon, -1, axis=0) - polygon)
        polygon = np.stack([polygon, crossings], axis=1)[np.column_stack([depth >= 0, crosses])]
    return polygon


def shape_within(outline: Wall, frame: Frame) -> MeshShape:
    """What a closed curve or surface encloses. One within another makes a hole."""
    vertices = outline.vertices
    if len(loose_vertices(outline.facets)):
        raise InputError(f"{outline.label} is open, so it has no inside. Close its ends and holes, or give bounds.")
    facets, pieces = oriented(outline.facets)
    corners = vertices[facets] - vertices.mean(0)
    volumes = np.bincount(pieces, np.einsum("ni,ni->n", corners[:, 0], facet_normals(corners)))
    size = np.ptp(vertices, axis=0).max()
    if np.abs(volumes).max() <= 1e-9 * size**frame.dimension:
        raise InputError(f"{outline.label} encloses nothing. Give a closed curve in 2D, or a closed surface in 3D.")
    facets = turned(facets, (volumes < 0)[pieces])
    spare = 1e-6 * size + 2 * FLOAT32_STEP * np.abs(frame.world(vertices)).max()
    margins = np.full(len(facets), spare)
    if len(volumes) > 1:
        outside = vertices[facets].mean(1) + spare * unit(facet_normals(vertices[facets]))
        exposed = np.bincount(pieces, ~MeshShape.of(vertices, facets, margins).in_body(outside))
        facets = turned(facets, (exposed == 0)[pieces])
    # Samples right on the outline count, also after a trip through float32. Margins would reach past its corners.
    return MeshShape.of(vertices + spare * outline._replace(facets=facets).vertex_normals(), facets, margins)
