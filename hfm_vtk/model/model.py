"""A fitted flow, which can be asked for its fields anywhere in its region."""

from __future__ import annotations

import html
import math
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.errors import InputError
from ..data.missing import with_nan
from ..data.times import as_seconds, durations_as_seconds
from ..data.views import View, views_from_arrays, views_to_arrays
from ..geometry.region import Region
from ..meshes.labelled import as_dataset, points_for
from ..physics.effects import FURTHER_FIELDS, PARAMETERS
from .archive import nest, open_archive, within, write_archive
from .light import Light
from .mosaic import Mosaic
from .outputs import FIELDS, FROM_GRADIENT, WALL_SHEAR, choose_fields
from .pressure import PressureScale, positive
from .projection import Projector
from .summary import summarise
from .verdict import Verdict
from .window import Window

if TYPE_CHECKING:
    from .walls import Forces

_CHUNK = 2**16  # points at a time, which bounds the memory beyond the result itself


@dataclass(eq=False, repr=False)
class Model:
    """Made by `hfm_vtk.fit` or `hfm_vtk.load`. Everything is in the units and coordinates of the snapshots."""

    region: Region
    times: np.ndarray  # of the snapshots
    windows: Sequence[Window | Mosaic]
    parameters: dict[str, Any]  # of the physics, given or inferred. Each is an attribute too, None if it is absent.
    record: dict[str, Any]  # how the fit went, ready for JSON
    pressure_scale: PressureScale = field(default_factory=PressureScale)
    history: dict[str, list[float]] = field(default_factory=dict)  # of the fit: a column for each measure
    views: tuple[View, ...] = ()  # a few frames of each, if it was fitted to sums along rays
    light: Light | None = None  # if it was fitted to a camera's frames
    unchecked: bool = False  # whether fields are given whatever the verdict. It is not saved.
    _pressure_levels: dict[float, np.ndarray] = field(default_factory=dict, init=False)

    def __getattr__(self, name: str) -> Any:
        if name not in PARAMETERS:
            raise AttributeError(f"'Model' object has no attribute {name!r}")
        return self.parameters.get(name)

    @property
    def dimension(self) -> int:
        return self.region.frame.dimension

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(self)

    def anyway(self, wanted: bool = True) -> Model:
        """A model that gives its fields all over the region, even if it failed. `valid` still tells the truth."""
        return self._with(unchecked=True) if wanted and not self.unchecked else self

    def require_trusted(self) -> None:
        """Raises `UntrustedModel` if the model failed its checks, unless its fields are wanted anyway."""
        if not self.unchecked:
            self.verdict.require_passed()

    def _with(self, **changes: Any) -> Model:
        """For changes that leave the verdict as it is."""
        model = replace(self, **changes)
        model.verdict = self.verdict
        return model

    def predict(
        self, points: Any, time: float, fields: str | Iterable[str] | None = None, *, anyway: bool = False
    ) -> dict[str, np.ndarray]:
        """The fields at (n, 3) points, by name. Where the flow is not determined they are NaN, and `valid` is 0."""
        names, points, time = choose_fields(fields), _checked_points(points), _checked_time(time)
        return self.anyway(anyway).predict_where(self.region.contains(points, time), points, time, names)

    def predict_where(
        self, inside: np.ndarray, points: np.ndarray, time: float, names: Sequence[str]
    ) -> dict[str, np.ndarray]:
        """The fields at those of the points marked inside that are valid, and NaN at the others."""
        self.require_trusted()
        result = {name: np.full((len(points), *FIELDS[name].shape), np.nan) for name in names if name != "valid"}
        valid = np.zeros(len(points), bool)
        for start in range(0, len(points), _CHUNK):
            rows = start + np.flatnonzero(inside[start : start + _CHUNK])
            if "valid" in names or not self.unchecked:
                valid[rows] = self.verdict.trusts(points[rows], time)
            rows = rows if self.unchecked else rows[valid[rows]]
            if len(rows):
                for name, values in self.evaluate(points[rows], time, list(result)).items():
                    result[name][rows] = values
        if "valid" in names:
            result["valid"] = valid.astype(np.uint8)
        return result

    def sample(self, mesh: Any, time: float, fields: str | Iterable[str] | None = None, *, anyway: bool = False) -> Any:
        """A copy of any VTK or PyVista mesh, with the fields as point arrays.

        A surface, or in a 2D flow a curve, is taken as a wall, and has `wall_shear_stress` too.
        """
        from ..meshes.sampling import marked, with_fields
        from ..meshes.walls import is_wall
        from .walls import missing_viscosity, sample_wall

        model, on_wall = self.anyway(anyway), is_wall(mesh, self.region)
        names, time = choose_fields(fields, on_wall), _checked_time(time)
        model.require_trusted()
        if on_wall and fields is None and (missing := missing_viscosity(self)):
            # A slice passes for a wall, and its other fields are sound.
            warnings.warn(f"{WALL_SHEAR.name} is left out. {missing}", stacklevel=2)
            names = choose_fields(None)
        if on_wall:
            result = sample_wall(model, mesh, time, names)
        else:
            result = with_fields(mesh, lambda points: model.predict(points, time, names))
        return marked(result, failed=bool(self.verdict.failure))

    def to_xarray(self, where: Any = None, times: Any = None, fields: str | Iterable[str] | None = None) -> Any:
        """The fields as an xarray Dataset, by default on a grid over the region, at the snapshots' times.

        `where` is (n, 3) points, or has a grid's axes as x, y and z: a dict, a DataArray or a Dataset.
        """
        points = _checked_points(points_for(where, self.region))
        moments = [_checked_time(time) for time in (self.times if times is None else np.atleast_1d(as_seconds(times)))]
        names = choose_fields(fields)
        return as_dataset(points, moments, lambda time: self.predict(points, time, names))

    def project(self, view: int | View, time: float) -> np.ndarray:
        """The dye summed along the rays of a view, or of `views[view]`: (rows, columns), as its frames are."""
        return Projector(self, view).fitted(_checked_time(time))

    def force(self, wall: Any, time: float) -> np.ndarray:
        """What the fluid exerts on the mesh of a wall, as (3,); per unit depth in 2D."""
        return self.forces(wall, [time]).total[0]

    def forces(self, wall: Any, times: Iterable[float] | None = None) -> Forces:
        """The force on a wall over time, by default the snapshots', with its pressure and viscous parts."""
        from .walls import forces_on

        return forces_on(self, wall, self.times if times is None else map(_checked_time, times), "The wall")

    def average_shear(self, wall: Any, time_range: Sequence[float] | None = None) -> Any:
        """A copy of a wall, with the means of its shear stress over time and the oscillatory shear index."""
        from .walls import average_shear

        return average_shear(self, wall, time_range, "The wall")

    def with_pressure(self, density: float | None = None, pressure_reference: Any = None) -> Model:
        """A model whose stresses are times `density`, with a pressure of 0 at a point. None keeps what this one has."""
        scale = PressureScale(
            self.pressure_scale.density if density is None else density,
            self.pressure_scale.reference if pressure_reference is None else pressure_reference,
        )
        if pressure_reference is not None:
            scale.check(self.region)
        return self._with(pressure_scale=scale)

    def with_viscosity(self, viscosity: float | None) -> Model:
        """A model whose viscous stresses take this viscosity in place of the inferred one. None keeps that."""
        if viscosity is None or viscosity == self.viscosity:
            return self
        viscosity = positive(viscosity, "The viscosity")
        if "viscosity" not in self.record["inferred"]:
            raise InputError(f"The fit was given a viscosity of {self.viscosity:g}. To change it, fit again.")
        inferred, intervals = (
            {name: own for name, own in self.record.get(entry, {}).items() if name != "viscosity"}
            for entry in ("inferred", "intervals")
        )
        record = {**self.record, "inferred": inferred, "intervals": intervals}
        return self._with(parameters={**self.parameters, "viscosity": viscosity}, record=record)

    def evaluate(self, points: np.ndarray, time: float, names: Sequence[str]) -> dict[str, np.ndarray]:
        """The fields at points, without asking whether the data covered them."""
        found = self._blend(points, time, {"velocity_gradient" if name in FROM_GRADIENT else name for name in names})
        if "pressure" in names:
            found["pressure"] = (found["pressure"] - self._pressure_level(points, time)) * self.pressure_scale.factor
        if "velocity_uncertainty" in names and self.verdict.in_gap(time):
            found["velocity_uncertainty"] = np.maximum(found["velocity_uncertainty"], self.record["speed"])
        return {n: FROM_GRADIENT[n](found["velocity_gradient"]) if n in FROM_GRADIENT else found[n] for n in names}

    def _blend(self, points: np.ndarray, time: float, names: set[str]) -> dict[str, np.ndarray]:
        """The windows' own fields. Where two windows overlap, one fades smoothly into the next."""
        later = max(0, sum(window.span[0] <= time + self.verdict.slack for window in self.windows) - 1)
        absent = {name: np.zeros((len(points), *FIELDS[name].shape)) for name in names if name in FURTHER_FIELDS}
        found = absent | self.windows[later].evaluate(points, time, names)
        if later and time < self.windows[later - 1].span[1]:
            start, end = self.windows[later].span[0], self.windows[later - 1].span[1]
            share = math.cos(math.pi / 2 * (time - start) / (end - start)) ** 2
            for name, values in self.windows[later - 1].evaluate(points, time, names).items():
                found[name] += share * (values - found[name])
        return found

    def _pressure_level(self, points: np.ndarray, time: float) -> np.ndarray:
        if time not in self._pressure_levels:
            self._pressure_levels[time] = self.pressure_scale.levels(
                self.region,
                time,
                lambda at: self._blend(at, time, {"pressure"})["pressure"],
                lambda at: self.verdict.trusts(at, time),
            )
        return self._pressure_levels[time][self.region.pieces(time).at(points)]

    def describe(self) -> dict[str, Any]:
        """What the model covers and how its fit went, ready for JSON."""
        return {
            "dimension": self.dimension,
            "snapshots": len(self.times),
            "time_range": list(self.region.time_span),
            "bounds": self.region.bounds.tolist(),
            **self.parameters,
            "density": self.pressure_scale.density,
            "pressure_reference": self.pressure_scale.reference and list(self.pressure_scale.reference),
            **self.record,
            "verdict": "failed" if self.verdict.failure else "passed",
            "failure": self.verdict.failure,
            "valid_share": self.verdict.valid_share,
        }

    def summary(self) -> str:
        """A few lines for people."""
        return summarise(self.describe())

    def __repr__(self) -> str:
        first, last = self.region.time_span
        return f"<Model of a {self.dimension}D flow, times {first:g} to {last:g}, viscosity {self.viscosity:g}>"

    def _repr_html_(self) -> str:
        """The summary, as a notebook shows it. A file from elsewhere may hold any text, so all of it is escaped."""
        title, summary = html.escape(repr(self)[1:-1]), html.escape(self.summary())
        return f'<strong>{title}</strong><pre style="white-space: pre-wrap">{summary}</pre>'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, whole or not at all."""
        write_archive(path, *self.to_archive())

    def to_archive(self) -> tuple[dict[str, Any], dict[str, Any]]:
        header = {"parameters": self.parameters, "windows": len(self.windows)}
        arrays = {"times": self.times, **nest("region", self.region.to_arrays())}
        arrays |= views_to_arrays(self.views) | nest("light", self.light._asdict() if self.light else {})
        for k, window in enumerate(self.windows):
            arrays.update(nest(f"windows/{k}", window.to_arrays()))
        return {**header, "pressure": vars(self.pressure_scale), "record": self.record, "history": self.history}, arrays

    @classmethod
    def from_archive(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
        return cls(
            Region.from_arrays(within("region", arrays)),
            arrays["times"],
            [_window(within(f"windows/{k}", arrays)) for k in range(header["windows"])],
            _parameters(header),
            header["record"],
            pressure_scale=PressureScale(**header["pressure"]),
            history=header["history"],
            views=views_from_arrays(arrays),
            light=Light.from_arrays(light) if (light := within("light", arrays)) else None,
        )


def load(path: str | os.PathLike[str], *, anyway: bool = False) -> Model:
    """Open a file that `Model.save` wrote. With `anyway`, it gives its fields whatever its verdict."""
    with open_archive(path) as (header, arrays):
        return Model.from_archive(header, arrays).anyway(anyway)


def _parameters(header: dict[str, Any]) -> dict[str, Any]:
    stored = (
        header["parameters"] if header["version"] >= 3 else {own: header[own] for own in ("viscosity", "diffusivity")}
    )
    if not all(name in PARAMETERS and np.isfinite(value).all() for name, value in stored.items()):
        raise ValueError("a parameter is unknown or not a number")
    return stored


def _window(arrays: dict[str, np.ndarray]) -> Window | Mosaic:
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("a window holds numbers that are not finite")
    return Mosaic.from_arrays(arrays) if "frames" in arrays else Window.from_arrays(arrays)


def _checked_points(points: Any) -> np.ndarray:
    try:
        points = np.asarray(with_nan(points), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("predict takes an (n, 3) array of numbers. For a mesh, use model.sample.") from error
    if points.ndim != 2 or points.shape[1] != 3:
        raise InputError(f"The points are shaped {points.shape}. Give them as (n, 3), with z = 0 if the data had no z.")
    return points


def _checked_time(time: Any) -> float:
    time = durations_as_seconds(time)
    if not isinstance(np.asarray(time)[()], Real):
        raise InputError(f"The time is {time!r:.40}. Give one number, in the units of the snapshots.")
    return float(time)
