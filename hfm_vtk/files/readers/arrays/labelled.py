"""NetCDF, and xarray's arrays in memory, by the names of their dimensions and the CF conventions."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import xarray

from ....core.errors import InputError
from ....data.missing import unpacked
from ....data.names import axis_of, time_names
from .. import Series, as_damage
from .named import series_of_arrays

_TIME_UNITS = {"ms": "milliseconds", "us": "microseconds", "min": "minutes", "h": "hours", "d": "days"}


def open_series(path: Path) -> Series:
    with path.open("rb") as file:
        mark = file.read(4)
    if mark == b"CDF\x05":
        raise InputError(f"{path} is in the CDF-5 format, which cannot be read. Convert it with nccopy -k nc4.")
    options: dict[str, Any] = (
        {"engine": "scipy"} if mark.startswith(b"CDF") else {"engine": "h5netcdf", "phony_dims": "access"}
    )
    with as_damage(path, Exception):
        dataset = xarray.open_dataset(path, decode_cf=False, cache=False, create_default_indexes=False, **options)

    @contextmanager
    def reading() -> Iterator[None]:
        # xarray opens the file again when it needs to, so a series may have any number of them.
        with as_damage(path, Exception):
            try:
                yield
            finally:
                dataset.close()

    with reading():
        return open_labelled(dataset, path, reading)


def open_labelled(data: Any, path: Path, reading: Callable[[], AbstractContextManager[Any]] = nullcontext) -> Series:
    if isinstance(data, xarray.DataArray):
        data = data.to_dataset(name=data.name or "concentration")
    bounds = {str(variable.attrs.get("bounds")) for variable in data.variables.values()}
    variables = {str(name): variable for name, variable in data.variables.items() if name not in bounds}
    arrays = {}
    for name, variable in variables.items():
        name = _role(name, variable, list(variables)) or name
        is_time = variable.ndim < 2 and time_names([name])
        arrays[name] = _Variable(_as_times(variable) if is_time else variable, reading)
    return series_of_arrays(path, lambda: arrays)


def _role(name: str, variable: Any, names: list[str]) -> str | None:
    """What a coordinate with an unusual name says that it is. Degrees are no lengths."""
    axis, units = str(variable.attrs.get("axis")).lower(), str(variable.attrs.get("units"))
    if variable.dims != (name,):
        return None
    if axis == "t" or variable.dtype.kind in "mM" or " since " in units:
        return None if set(time_names(names)) - {"T"} else "time"
    return axis if axis in ("x", "y", "z") and "degree" not in units and axis not in map(axis_of, names) else None


def _as_times(variable: Any) -> Any:
    """Dates or durations, where the units say so."""
    unit, since, date = str(variable.attrs.get("units", "")).partition(" since ")
    unit = _TIME_UNITS.get(unit, unit)

    def decoded(units: str) -> Any:
        stored = xarray.Dataset({"t": (variable.dims, variable.values, {**variable.attrs, "units": units})})
        coder = xarray.coders.CFDatetimeCoder(use_cftime=False)
        with warnings.catch_warnings(action="ignore"):
            return xarray.decode_cf(stored, decode_times=coder, decode_timedelta=True)["t"].variable.load()

    if variable.dtype.kind not in "fiu" or (unit in ("", "s", "seconds") and not since):
        return variable
    try:
        return decoded(unit + since + date)
    except ValueError, OverflowError:  # A model's own calendar. The time since its date is as good.
        return decoded(unit.removesuffix("s") + "s")


class _Variable:
    """Loads as NumPy arrays, with NaN for what is missing."""

    def __init__(self, variable: Any, reading: Callable[[], AbstractContextManager[Any]]) -> None:
        self._variable, self._reading = variable, reading
        self.dims, self.shape, self.dtype = tuple(map(str, variable.dims)), variable.shape, variable.dtype

    def __getitem__(self, index: Any) -> np.ndarray:
        with self._reading():
            values = np.asarray(self._variable[index].values)
        if values.dtype.kind not in "fiu" or self._variable.encoding.keys() & {"scale_factor", "add_offset"}:
            return values  # xarray has unpacked it, and left a valid range that is of the stored numbers.
        if self._variable.attrs.get("_Unsigned") == "true":
            return xarray.decode_cf(xarray.Dataset({"v": self._variable[index].copy(data=values)}))["v"].values
        return unpacked(values, self._variable.attrs)
