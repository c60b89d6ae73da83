"""MATLAB files, as the original Hidden Fluid Mechanics code lays them out: time is the last axis."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from .. import Series, as_damage, check_claim
from .matlab_containers import with_contents
from .named import series_of_arrays
from .stored_array import StoredArray

_HEADER_BYTES = 128
_NUMERIC = ("double", "single", "logical", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))

_ERRORS = (matlab.MatReadError, zlib.error, struct.error, OSError, ValueError, TypeError, IndexError)


def open_series(path: Path) -> Series:
    with as_damage(path, *_ERRORS):
        version, _ = matlab.matfile_version(path)
        if version == 1:
            _check_length(path)
    return series_of_arrays(path, lambda: (_in_hdf5 if version == 2 else _variables)(path), matlab=True)


def _in_hdf5(path: Path) -> dict[str, Any]:
    """Version 7.3, which SciPy does not read."""
    import h5py

    from .hdf5_arrays import Dataset, by_short_names, datasets, opened

    lists: dict[str, Any] = {}

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and h5py.check_ref_dtype(item.dtype) and not name.startswith("#"):
            members = [file[reference] for reference in item[...].flat]
            if all(getattr(own, "dtype", item.dtype).kind in "fiub" and _is_number(own.attrs) for own in members):
                lists[name.rpartition("/")[2]] = [Dataset(path, own, reverse=True) for own in members]

    with opened(path) as file:
        file.visititems(visit)
        return with_contents(by_short_names(datasets(path, file, reverse=True)), lists)


def _is_number(attributes: Any) -> bool:
    return np.bytes_(attributes.get("MATLAB_class", "double")).decode() in _NUMERIC and "MATLAB_empty" not in attributes


def _check_length(path: Path) -> None:
    """Each variable states its length. SciPy would list those before a cut as if they were all."""
    with path.open("rb") as file:
        order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
        while tag := file.read(8):
            if file.seek(struct.unpack(order + "4xI", tag)[0], 1) > path.stat().st_size:
                raise ValueError("it breaks off within a variable")


def _variables(path: Path) -> dict[str, Any]:
    with as_damage(path, *_ERRORS):
        listed = [entry for entry in matlab.whosmat(path) if all(entry[1])]
        for _, shape, _ in listed:
            check_claim(path, math.prod(shape), compressed=True)
        arrays = {name: _Variable(path, name, shape) for name, shape, kind in listed if kind in _NUMERIC}
        containers = [name for name, _, kind in listed if kind in ("struct", "cell")]
        loaded = matlab.loadmat(path, variable_names=containers) if containers else {}
        return with_contents(arrays, dict(found for name in containers for found in _lists(name, loaded[name])))


def _lists(name: str, container: np.ndarray) -> Iterator[tuple[str, list[Any]]]:
    """The arrays in each field of a struct or of a list of structs, or in the cells of a cell array."""
    for field in container.dtype.names or (None,):
        members = [own for own in (container[field] if field else container).flat if isinstance(own, np.ndarray)]
        if members and all(own.dtype.kind in "fiub" and own.size for own in members):
            yield field or name, members
        elif len(members) == 1 and members[0].dtype.kind in "OV":
            yield from _lists(field or name, members[0])


class _Variable(StoredArray):
    """Loaded whole, and only if it is used. This version of the format holds at most 2 GB in one."""

    dtype = np.dtype(float)

    def __init__(self, path: Path, name: str, shape: tuple[int, ...]) -> None:
        self._path, self._name, self.shape = path, name, shape

    def _whole(self) -> np.ndarray:
        with as_damage(self._path, *_ERRORS):
            values = matlab.loadmat(self._path, variable_names=[self._name])[self._name]
            if values.dtype.kind == "c":
                raise ValueError(f"{self._name} holds complex numbers")
        return values
