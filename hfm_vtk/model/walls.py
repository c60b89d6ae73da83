"""Stresses and forces on walls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..core.errors import InputError, UntrustedModel
from ..geometry.cuts import time_range_in
from ..geometry.region import Region
from ..geometry.wall import Patches, Wall, check_wetted, close_to_region, hug_the_edge, patches_of, wetted
from ..geometry.wall_sides import FacingWall, facing_fluid
from ..meshes.sampling import marked, with_fields
from ..meshes.walls import is_wall, nearest_vertices, wall_of
from ..physics.rheology import thickening
from .coverage import check_times
from .outputs import not_a_wall
from .pressure import positive
from .verdict import LEAST_VALID_WALL

if TYPE_CHECKING:
    from .model import Model

_FORCE_PATCHES = {2: 4000, 3: 12_000}
_DYE_TIMES = 8
_OPEN = 0.01  # the share of a wall's area by which its two sides must differ for a pressure's level to push it


class Forces(NamedTuple):
    """What the fluid exerts on a wall at each time; per unit depth in 2D."""

    times: np.ndarray  # (T,)
    pressure: np.ndarray  # (T, 3)
    viscous: np.ndarray  # (T, 3)
    density: float  # 1 where the forces are over density
    axes: np.ndarray  # x, y and z, or the two axes of the data's plane

    @property
    def total(self) -> np.ndarray:
        return self.pressure + self.viscous

    def coefficients(
        self, speed: float, size: float, drag_direction: Any = None, lift_direction: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Drag and lift over density * speed^2 * size / 2, where `size` is a length in 2D and an area in 3D.

        By default drag is along the first axis, and lift is a quarter turn from it towards the second.
        """
        scale = self.density * positive(speed, "The speed") ** 2 * positive(size, "The size") / 2
        drag = _direction(self.axes[0] if drag_direction is None else drag_direction, "drag")
        lift = np.cross(np.cross(*self.axes[:2]), drag).tolist() if lift_direction is None else lift_direction
        return self.total @ drag / scale, self.total @ _direction(lift, "lift") / scale

    def columns(self, **reference: Any) -> dict[str, np.ndarray]:
        """As a table by name, with the coefficients if any of their arguments is given."""
        columns = {"time": self.times}
        for part, force in {"force": self.total, "pressure": self.pressure, "viscous": self.viscous}.items():
            columns.update({f"{part}_{axis}": along + 0.0 for axis, along in zip("xyz", force.T)})
        if any(value is not None for value in reference.values()):
            if None in (reference.get("speed"), reference.get("size")):
                raise InputError("Lift and drag coefficients need both --speed and --size.")
            columns["drag_coefficient"], columns["lift_coefficient"] = self.coefficients(**reference)
        return columns


def _direction(vector: Any, name: str) -> np.ndarray:
    length = np.linalg.norm(vector) if np.shape(vector) in ((2,), (3,)) else 0
    if not 0 < length < np.inf:
        raise InputError(f"The {name} direction is {vector!r:.60}. Give --{name}-direction as in 0,1,0.")
    return np.append(vector, 0)[:3] / length


def missing_viscosity(model: Model) -> str | None:
    """Why there can be no viscous stress, if the fit did not find the viscosity."""
    kind = model.record.get("inferred", {}).get("viscosity", "value")
    if kind == "value":
        return None
    found = "gives only a bound on it" if kind == "upper bound" else "does not determine it"
    return f"A viscous stress needs the viscosity, and the data {found}. Give --viscosity (in Python, with_viscosity)."


def _require_stresses(model: Model) -> None:
    model.require_trusted()
    if missing := missing_viscosity(model):
        raise InputError(missing)


def _not_valid(label: str) -> UntrustedModel:
    return UntrustedModel(
        f"{label} lies where the flow is not determined. Seed dye nearer to it, or give it to the fit with --wall. "
        "(anyway=True or --anyway gives the result regardless.)"
    )


def forces_on(model: Model, mesh: Any, asked: Iterable[float], label: str) -> Forces:
    """NaN at the times at which too little of the wall is valid."""
    _require_stresses(model)
    region, times = model.region, np.array(list(asked), float)
    check_times(region, times)
    wall = _facing(model, wall_of(mesh, region, label)).wall
    every_patch = patches_of(wall, region, _FORCE_PATCHES[region.frame.dimension])
    pressure, viscous = np.full((2, len(times), 3), np.nan)
    for step, time in enumerate(times.tolist()):
        if not step or region.moves:
            patches = every_patch.take(wetted(every_patch, region, time))
            check_wetted(patches, region, label)
            _require_one_level(patches, region, time, label)
        if not model.unchecked:
            valid_area = patches.areas @ model.verdict.trusts(patches.points, time)
            if valid_area < LEAST_VALID_WALL * patches.areas.sum():
                continue
        found = model.evaluate(patches.points, time, ["pressure", "velocity_gradient"])
        pressure[step] = -(patches.areas * found["pressure"]) @ patches.normals
        viscous[step] = patches.areas @ _traction(model, found["velocity_gradient"], patches.normals)
    if len(times) and np.isnan(viscous).all():
        raise _not_valid(label)
    return Forces(times, pressure, viscous, model.pressure_scale.factor, region.frame.axes)


def _require_one_level(patches: Patches, region: Region, time: float, label: str) -> None:
    """The force on a closed body is the same at any level of the pressure, so such bodies may lie in any pieces."""
    piece = region.pieces(time).at(patches.points)
    exposed = np.array([np.bincount(piece, patches.areas * along) for along in patches.normals.T])
    if np.count_nonzero(np.linalg.norm(exposed, axis=0) > _OPEN * patches.areas.sum()) > 1:
        raise InputError(
            f"{label} borders parts of the region that do not touch, and the difference of their pressures is unknown. "
            "Give the wall of one part at a time."
        )


def sample_wall(model: Model, mesh: Any, time: float, names: Sequence[str]) -> Any:
    if "wall_shear_stress" in names:
        _require_stresses(model)

    def evaluate(points: np.ndarray) -> dict[str, np.ndarray]:
        valid = model.region.contains(points, time)
        # Slices come this way too, and need no normals.
        if "wall_shear_stress" not in names and (valid.all() or not hug_the_edge(points[valid], model.region, time)):
            return model.predict_where(valid, points, time, names)
        on_wall = _WallPoints(model, mesh, points)
        valid = on_wall.valid(time)
        found = model.predict_where(valid, points, time, [name for name in names if name != "wall_shear_stress"])
        if "wall_shear_stress" in names:
            found["wall_shear_stress"] = on_wall.shear(time, valid)
        return found

    return with_fields(mesh, evaluate)


def average_shear(model: Model, mesh: Any, time_range: Any, label: str) -> Any:
    """The mesh with the means over time, by the trapezoidal rule at the snapshots' times and the range's ends."""
    if not is_wall(mesh, model.region):
        raise not_a_wall(label)
    _require_stresses(model)
    first, last = model.region.time_span if time_range is None else time_range_in(time_range)
    check_times(model.region, (first, last))
    times = np.unique(np.r_[first, model.times[(model.times > first) & (model.times < last)], last])
    spans = np.diff(times) * [not model.verdict.in_gap(time) for time in ((times[1:] + times[:-1]) / 2).tolist()]
    weights = np.r_[spans, 0] + np.r_[0, spans] if spans.any() else np.ones(len(times))
    weights /= weights.sum()

    def evaluate(points: np.ndarray) -> dict[str, np.ndarray]:
        on_wall = _WallPoints(model.anyway(), mesh, points, label)  # Leaving times out would bias the mean.
        mean, magnitude, valid_time = np.zeros(points.shape), np.zeros(len(points)), np.zeros(len(points))
        for time, weight in zip(times.tolist(), weights):
            inside = on_wall.valid(time)
            shear = on_wall.shear(time, inside)
            valid_time[inside] += weight * model.verdict.trusts(points[inside], time)
            mean += weight * shear
            magnitude += weight * np.linalg.norm(shear, axis=1)
        if np.isnan(magnitude).all():
            raise model.region.outside_error(label)
        valid = np.isfinite(magnitude) & (valid_time >= LEAST_VALID_WALL)
        if not model.unchecked:
            if not valid.any():
                raise _not_valid(label)
            mean[~valid], magnitude[~valid] = np.nan, np.nan
        one_way = np.divide(np.linalg.norm(mean, axis=1), magnitude, np.ones(len(points)), where=magnitude != 0)
        return {
            "mean_wall_shear_stress": mean,
            "mean_wall_shear_magnitude": magnitude,
            "oscillatory_shear_index": (1 - one_way.clip(0, 1)) / 2,
            "valid": valid.astype(np.uint8),
        }

    return marked(with_fields(mesh, evaluate), failed=bool(model.verdict.failure))


class _WallPoints:
    """The points of a wall's mesh, with their normals into the fluid."""

    def __init__(self, model: Model, mesh: Any, points: np.ndarray, label: str = "The wall") -> None:
        self._model, self._points = model, points
        frame = model.region.frame
        self._normals, self._at_edge = np.full(points.shape, np.nan), np.zeros(len(points), bool)
        if frame.holds(points).any():
            facing = _facing(model, wall_of(mesh, model.region, label))
            vertex = nearest_vertices(facing.wall, frame.local(points))
            self._normals = facing.wall.vertex_normals()[vertex] @ frame.axes
            self._at_edge = np.isin(vertex, facing.wall.facets[facing.at_edge])

    def valid(self, time: float) -> np.ndarray:
        """The points in the region, and those of a wall along its edge that just miss it."""
        region = self._model.region
        valid = region.contains(self._points, time)
        if valid.any():
            rest = np.flatnonzero(~valid & self._at_edge)
            valid[rest] = close_to_region(self._points[rest], self._normals[rest], region, time)
        return valid

    def shear(self, time: float, valid: np.ndarray) -> np.ndarray:
        gradient = self._model.predict_where(valid, self._points, time, ["velocity_gradient"])["velocity_gradient"]
        traction = _traction(self._model, gradient, self._normals)
        return traction - (traction * self._normals).sum(1, keepdims=True) * self._normals


def _traction(model: Model, gradient: np.ndarray, normals: np.ndarray) -> np.ndarray:
    viscosity = model.parameters["viscosity"] * model.pressure_scale.factor
    if law := model.parameters.get("shear_thinning"):
        viscosity = viscosity * thickening(gradient.transpose(1, 2, 0), law)[:, None]
    return viscosity * np.einsum("nij,nj->ni", gradient + gradient.swapaxes(1, 2), normals)


def _facing(model: Model, wall: Wall) -> FacingWall:
    def dye_change(points: np.ndarray) -> np.ndarray:
        times = np.linspace(*model.region.time_span, _DYE_TIMES).tolist()
        dye = np.array([model.evaluate(points, time, ["concentration"])["concentration"] for time in times])
        return (dye - dye[0]).std(0)

    return facing_fluid(wall, model.region, dye_change)
