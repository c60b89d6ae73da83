"""A fitted flow, which can be asked for its fields anywhere in its region."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.fields import FIELDS, FROM_GRADIENT, choose_fields
from ..core.region import Region
from .archive import nest, open_archive, within, write_archive
from .summary import summarise
from .window import Window

_CHUNK = 2**16  # points at a time, which bounds the memory beyond the result itself


@dataclass(eq=False, repr=False)
class Model:
    """Made by `hfm_vtk.fit` or `hfm_vtk.load`. Everything is in the units and coordinates of the snapshots."""

    region: Region
    times: np.ndarray  # of the snapshots
    windows: list[Window]
    viscosity: float
    diffusivity: float
    record: dict[str, Any]  # how the fit went, ready for JSON
    _mean_pressures: dict[float, float] = field(default_factory=dict, init=False)

    @property
    def dimension(self) -> int:
        return self.region.frame.dimension

    def predict(self, points: Any, time: float, fields: str | Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """The fields at (n, 3) points, by name. Outside the region or the time span they are NaN, and `valid` is 0."""
        names, points, time = choose_fields(fields), _checked_points(points), _checked_time(time)
        valid = self.region.contains(points, time)
        result = {name: np.full((len(points), *FIELDS[name].shape), np.nan) for name in names if name != "valid"}
        for start in range(0, len(points), _CHUNK):
            rows = start + np.flatnonzero(valid[start : start + _CHUNK])
            if len(rows):
                for name, values in self._evaluate(points[rows], time, list(result)).items():
                    result[name][rows] = values
        if "valid" in names:
            result["valid"] = valid.astype(np.uint8)
        return result

    def sample(self, mesh: Any, time: float, fields: str | Iterable[str] | None = None) -> Any:
        """A copy of any VTK or PyVista mesh, with the fields as point arrays."""
        from ..meshes.sampling import with_fields

        names = choose_fields(fields)
        return with_fields(mesh, lambda points: self.predict(points, time, names))

    def _evaluate(self, points: np.ndarray, time: float, names: list[str]) -> dict[str, np.ndarray]:
        found = self._blend(points, time, {"velocity_gradient" if name in FROM_GRADIENT else name for name in names})
        if "pressure" in names:
            found["pressure"] -= self._mean_pressure(time)
        return {n: FROM_GRADIENT[n](found["velocity_gradient"]) if n in FROM_GRADIENT else found[n] for n in names}

    def _blend(self, points: np.ndarray, time: float, names: set[str]) -> dict[str, np.ndarray]:
        """The networks' own fields. Where two windows overlap, one fades smoothly into the next."""
        later = max(0, sum(window.span[0] < time for window in self.windows) - 1)
        found = self.windows[later].evaluate(points, time, names)
        if later and time < self.windows[later - 1].span[1]:
            start, end = self.windows[later].span[0], self.windows[later - 1].span[1]
            share = math.cos(math.pi / 2 * (time - start) / (end - start)) ** 2
            for name, values in self.windows[later - 1].evaluate(points, time, names).items():
                found[name] += share * (values - found[name])
        return found

    def _mean_pressure(self, time: float) -> float:
        if time not in self._mean_pressures:
            pressure = self._blend(self.region.quadrature(time), time, {"pressure"})["pressure"]
            self._mean_pressures[time] = float(pressure.mean())
        return self._mean_pressures[time]

    def describe(self) -> dict[str, Any]:
        """What the model covers and how its fit went, ready for JSON."""
        return {
            "dimension": self.dimension,
            "snapshots": len(self.times),
            "time_range": list(self.region.time_span),
            "bounds": self.region.bounds.tolist(),
            "viscosity": self.viscosity,
            "diffusivity": self.diffusivity,
            **self.record,
        }

    def summary(self) -> str:
        """A few lines for people."""
        return summarise(self.describe())

    def __repr__(self) -> str:
        first, last = self.region.time_span
        return f"<Model of a {self.dimension}D flow, times {first:g} to {last:g}, viscosity {self.viscosity:g}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, whole or not at all."""
        header = {"viscosity": self.viscosity, "diffusivity": self.diffusivity, "windows": len(self.windows)}
        arrays = {"times": self.times, **nest("region", self.region.to_arrays())}
        for k, window in enumerate(self.windows):
            arrays.update(nest(f"windows/{k}", window.to_arrays()))
        write_archive(path, {**header, "record": self.record}, arrays)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a file that `Model.save` wrote."""
    with open_archive(path) as (header, arrays):
        return Model(
            Region.from_arrays(within("region", arrays)),
            arrays["times"],
            [Window.from_arrays(within(f"windows/{k}", arrays)) for k in range(header["windows"])],
            float(header["viscosity"]),
            float(header["diffusivity"]),
            header["record"],
        )


def _checked_points(points: Any) -> np.ndarray:
    try:
        points = np.asarray(points, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("predict takes an (n, 3) array of numbers. For a mesh, use model.sample.") from error
    if points.ndim != 2 or points.shape[1] != 3:
        raise InputError(f"The points are shaped {points.shape}. Give them as (n, 3), with z = 0 if the data had no z.")
    return points


def _checked_time(time: Any) -> float:
    if not isinstance(np.asarray(time)[()], Real):
        raise InputError(f"The time is {time!r:.40}. Give one number, in the units of the snapshots.")
    return float(time)
