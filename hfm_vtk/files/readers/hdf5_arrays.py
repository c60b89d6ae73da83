"""The arrays of an HDF5 file, loaded a step at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...core.errors import InputError
from . import damaged
from .hdf5_storage import check_storage

BLOCK_BYTES = 128 * 2**20


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Open only for each read, so that a series may have any number of files."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise damaged(path, error) from error


class Dataset:
    """Loads by `[step]`, `[..., step]` or `[...]`. With `reverse`, its axes are in MATLAB's order."""

    def __init__(self, path: Path, dataset: h5py.Dataset, field: str | None = None, reverse: bool = False) -> None:
        self._path, self._name, self._field, self._reverse = path, dataset.name, field, reverse
        self._stored_shape, self._chunks = dataset.shape, dataset.chunks
        self.shape = dataset.shape[::-1] if reverse else dataset.shape
        self.dtype = dataset.dtype if field is None else dataset.dtype[field]
        self._block: tuple[tuple[int, int], np.ndarray] | None = None
        self._checked = False
        if dataset.nbytes > BLOCK_BYTES:
            self._check(dataset)  # At once, as points would be laid out for it before it is read.

    def __getitem__(self, index: Any) -> np.ndarray:
        if index is ...:
            values = self._read(...)
        else:
            last = isinstance(index, tuple)
            values = self._step(index[-1] if last else index, len(self.shape) - 1 if last != self._reverse else 0)
        return values.T if self._reverse else values

    def _step(self, step: int, axis: int) -> np.ndarray:
        """Steps that lie mixed in the file, in one chunk or along its last axis, are read together."""
        count = self._stored_shape[axis]
        together = self._chunks[axis] if self._chunks else count if axis else 1
        together = max(1, min(together, BLOCK_BYTES * count // max(math.prod(self.shape) * self.dtype.itemsize, 1)))
        first = step - step % together
        if self._block is None or self._block[0] != (axis, first):
            self._block = None
            self._block = (axis, first), self._read((*[slice(None)] * axis, slice(first, first + together)))
        return self._block[1].take(step - first, axis)

    def _read(self, index: Any) -> np.ndarray:
        with opened(self._path) as file:
            dataset = file[self._name]
            self._check(dataset)
            values = np.asarray((dataset if self._field is None else dataset.fields(self._field))[index])
            return _unpacked(values, dataset.attrs)

    def _check(self, dataset: h5py.Dataset) -> None:
        if self._checked:
            return
        if dataset.external or (dataset.is_virtual and any(s.file_name != "." for s in dataset.virtual_sources())):
            raise InputError(f"{self._name} in {self._path} lies in other files. Name those, or copy it into this one.")
        check_storage(dataset, self._path)
        self._checked = True


def _unpacked(values: np.ndarray, attributes: Any) -> np.ndarray:
    """By the CF conventions, which netCDF and xarray follow."""
    for name in ("_FillValue", "missing_value"):
        if name in attributes:
            values = np.where(np.isin(values, attributes[name]), np.nan, values)
    if "scale_factor" in attributes or "add_offset" in attributes:
        scale, offset = (np.ravel(attributes.get(*pair))[0] for pair in (("scale_factor", 1), ("add_offset", 0)))
        values = values * float(scale) + float(offset)
    return values


def datasets(path: Path, file: h5py.File, reverse: bool = False) -> dict[str, Dataset]:
    """The arrays of numbers by their paths, and the columns of tables below theirs. No link is followed."""
    found = {}

    def visit(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or not item.size or name.startswith("#"):
            return
        if reverse and (item.attrs.get("MATLAB_class") in (b"char", "char") or "MATLAB_empty" in item.attrs):
            return
        for field in item.dtype.names or (None,):
            if (item.dtype if field is None else item.dtype[field]).kind in "fiub":
                found[name if field is None else f"{name}/{field}"] = Dataset(path, item, field, reverse)

    file.visititems(visit)
    return found


def by_short_names(arrays: dict[str, Any]) -> dict[str, Any]:
    """Each array without its groups, where that tells it from the others."""
    short = [name.rpartition("/")[2] for name in arrays]
    return {own if short.count(own) == 1 else name: array for own, (name, array) in zip(short, arrays.items())}
