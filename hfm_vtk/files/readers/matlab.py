"""MATLAB files, as the original Hidden Fluid Mechanics code lays them out: time is the last axis."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from . import Series, check_claim, damaged
from .arrays import series_of_arrays

_HEADER_BYTES = 128
_NUMERIC = ("double", "single", "logical", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


@contextmanager
def _guard(path: Path) -> Iterator[None]:
    try:
        yield
    except (matlab.MatReadError, zlib.error, struct.error, OSError, ValueError, TypeError, IndexError) as error:
        raise damaged(path, error) from error


def open_series(path: Path) -> Series:
    with _guard(path):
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
    with _guard(path):
        listed = [(name, shape) for name, shape, kind in matlab.whosmat(path) if kind in _NUMERIC and all(shape)]
    for _, shape in listed:
        check_claim(path, math.prod(shape), compressed=True)
    return {name: _Variable(path, name, shape) for name, shape in listed}


class _Variable:
    """Loaded whole, and only if it is used. This version of the format holds at most 2 GB in one."""

    dtype = np.dtype(float)

    def __init__(self, path: Path, name: str, shape: tuple[int, ...]) -> None:
        self._path, self._name, self.shape = path, name, shape

    @cached_property
    def _values(self) -> np.ndarray:
        with _guard(self._path):
            values = matlab.loadmat(self._path, variable_names=[self._name])[self._name]
            if values.dtype.kind == "c":
                raise ValueError(f"{self._name} holds complex numbers")
        return values

    def __getitem__(self, index: Any) -> np.ndarray:
        return self._values[index]
