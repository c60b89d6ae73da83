"""MATLAB files, as the original Hidden Fluid Mechanics code lays them out: time is the last axis."""

from __future__ import annotations

import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from .. import Series, as_damage, check_claim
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
    from .hdf5_arrays import by_short_names, datasets, opened

    with opened(path) as file:
        return by_short_names(datasets(path, file, reverse=True))


def _check_length(path: Path) -> None:
    """Each variable states its length. SciPy would list those before a cut as if they were all."""
    with path.open("rb") as file:
        order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
        while tag := file.read(8):
            if file.seek(struct.unpack(order + "4xI", tag)[0], 1) > path.stat().st_size:
                raise ValueError("it breaks off within a variable")


def _variables(path: Path) -> dict[str, Any]:
    with as_damage(path, *_ERRORS):
        listed = [(name, shape) for name, shape, kind in matlab.whosmat(path) if kind in _NUMERIC and all(shape)]
    for _, shape in listed:
        check_claim(path, math.prod(shape), compressed=True)
    return {name: _Variable(path, name, shape) for name, shape in listed}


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
