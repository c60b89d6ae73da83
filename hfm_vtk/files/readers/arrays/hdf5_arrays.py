"""The arrays of an HDF5 file, loaded a step at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import h5py
import numpy as np

from ....core.errors import InputError
from ....data.missing import unpacked
from ....data.names import axis_of, time_names
from .. import as_damage
from .hdf5_storage import HDF5_ERRORS, check_storage
from .stored_array import StoredArray

BLOCK_BYTES = 128 * 2**20


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Open only for each read, so that a series may have any number of files."""
    with as_damage(path, *HDF5_ERRORS), h5py.File(path, "r", locking=False) as file:
        yield file


class Dataset(StoredArray):
    """An array, or one `field` of a table. With `reverse`, its axes are in MATLAB's order."""

    def __init__(self, path: Path, dataset: h5py.Dataset, field: str | None = None, reverse: bool = False) -> None:
        self._path, self._name, self._field, self._reverse = path, dataset.name, field, reverse
        self._chunks = dataset.chunks
        self.shape = dataset.shape[::-1] if reverse else dataset.shape
        self.dtype = dataset.dtype if field is None else dataset.dtype[field]
        self.dims = _dimensions(dataset)
        self._checked = False
        if dataset.nbytes > BLOCK_BYTES:
            self._check(dataset)  # At once, as points would be laid out for it before it is read.

    def _whole(self) -> np.ndarray:
        return self._read(...)

    def _together(self, axis: int) -> int:
        """Steps that lie mixed in the file, in one chunk or along its last axis, are read together."""
        count, stored = self.shape[axis], self._stored_axis(axis)
        mixed = self._chunks[stored] if self._chunks else count if stored else 1
        return max(1, min(mixed, BLOCK_BYTES * count // max(math.prod(self.shape) * self.dtype.itemsize, 1)))

    def _steps(self, axis: int, steps: slice) -> np.ndarray:
        return self._read((*[slice(None)] * self._stored_axis(axis), steps))

    def _stored_axis(self, axis: int) -> int:
        return len(self.shape) - 1 - axis if self._reverse else axis

    def _read(self, index: Any) -> np.ndarray:
        with opened(self._path) as file:
            dataset = file[self._name]
            self._check(dataset)
            values = np.asarray((dataset if self._field is None else dataset.fields(self._field))[index])
            return unpacked(values.T if self._reverse else values, dataset.attrs)

    def _check(self, dataset: h5py.Dataset) -> None:
        if self._checked:
            return
        if dataset.external or (dataset.is_virtual and any(s.file_name != "." for s in dataset.virtual_sources())):
            raise InputError(f"{self._name} in {self._path} lies in other files. Name those, or copy it into this one.")
        check_storage(dataset, self._path)
        self._checked = True


def _dimensions(dataset: h5py.Dataset) -> tuple[str, ...]:
    """The names of its axes, from labels and dimension scales; none if it has neither."""
    if dataset.is_scale:
        return (_scale_name(dataset),) if dataset.ndim == 1 else ()
    if "DIMENSION_LIST" not in dataset.attrs and "DIMENSION_LABELS" not in dataset.attrs:
        return ()
    names = [(_scale_name(axis[0]) if len(axis) else "", axis.label) for axis in dataset.dims]
    return tuple(scale if _has_meaning(scale) else label or scale for scale, label in names)


def _has_meaning(name: str) -> bool:
    return bool(axis_of(name) or time_names([name]))


def _scale_name(scale: h5py.Dataset) -> str:
    """Dedalus stores the scale x as x_hash_3fa9, or as x/1.0."""
    name = scale.attrs.get("NAME", b"")
    name = name.decode(errors="replace") if isinstance(name, bytes) else str(name)
    return name if _has_meaning(name) else str(scale.name).rpartition("/")[2]


def datasets(path: Path, file: h5py.File, reverse: bool = False) -> dict[str, Dataset]:
    """The arrays of numbers by their paths, and the columns of tables below theirs. No link is followed."""
    found = {}

    def visit(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or not item.size or name.startswith("#"):
            return
        if reverse and (item.attrs.get("MATLAB_class") in (b"char", "char") or "MATLAB_empty" in item.attrs):
            return
        if item.is_scale:
            if "not a netCDF variable" in str(item.attrs.get("NAME")):  # A dimension without coordinates holds zeros.
                return
            own = str(PurePosixPath(name).with_name(_scale_name(item)))
            name = name if own in found or own in file else own
        for field in item.dtype.names or (None,):
            if (item.dtype if field is None else item.dtype[field]).kind in "fiub":
                found[name if field is None else f"{name}/{field}"] = Dataset(path, item, field, reverse)

    file.visititems(visit)
    return found


def by_short_names(arrays: dict[str, Any]) -> dict[str, Any]:
    """Each array without its groups, where that tells it from the others."""
    short = [name.rpartition("/")[2] for name in arrays]
    return {own if short.count(own) == 1 else name: array for own, (name, array) in zip(short, arrays.items())}
