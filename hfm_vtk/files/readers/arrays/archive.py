"""The arrays of a NumPy archive, loaded when asked for and never unpickled."""

from __future__ import annotations

import io
import math
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from .. import as_damage
from .stored_array import StoredArray

WHOLE_BYTES = 64 * 2**20

_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError, NotImplementedError)


class Member(StoredArray):
    """An array in an archive. A large one is read a row at a time."""

    def __init__(self, path: Path, entry: zipfile.ZipInfo, archive: zipfile.ZipFile) -> None:
        self._path, self._entry, self._archive = path, entry, archive
        self._stream: IO[bytes] | None = None
        with archive.open(entry) as stream:
            version = np.lib.format.read_magic(stream)
            read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            self.shape, self._fortran, self.dtype = read(stream)
            self._start = stream.tell()
        if not self.dtype.hasobject and self._start + math.prod(self.shape) * self.dtype.itemsize != entry.file_size:
            raise ValueError(f"{entry.filename} claims the shape {self.shape} in {entry.file_size:,} bytes")

    def _whole(self) -> np.ndarray:
        with as_damage(self._path, *_ERRORS), self._archive.open(self._entry) as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    def _together(self, axis: int) -> int:
        by_row = axis == 0 and self._entry.file_size > WHOLE_BYTES and not self._fortran
        return 1 if by_row else self.shape[axis]

    def _steps(self, axis: int, steps: slice) -> np.ndarray:
        if self._together(axis) == self.shape[axis]:
            return self._whole()
        size = math.prod(self.shape[1:]) * self.dtype.itemsize
        with as_damage(self._path, *_ERRORS):
            # Reading in order goes through one stream, which checks the checksum at its end.
            if self._stream is None:
                self._stream = self._archive.open(self._entry)
                self._stream.seek(self._start)
            self._stream.seek(self._start + steps.start * size)
            return np.frombuffer(self._stream.read(size), self.dtype).reshape(1, *self.shape[1:])


def members(path: Path) -> dict[str, Member]:
    with as_damage(path, *_ERRORS):
        archive = zipfile.ZipFile(_Reopening(path))
        entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
        return {entry.filename[: -len(".npy")]: Member(path, entry, archive) for entry in entries}


class _Reopening(io.RawIOBase):
    """A file that is open only during each read, so that a series may have any number of them."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path.absolute(), 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = self._path.stat().st_size if whence == io.SEEK_END else self._position * (whence == io.SEEK_CUR)
        if start + offset < 0:
            raise OSError("it is too short")
        self._position = start + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._position)
            data = file.read(size)
        self._position += len(data)
        return data
