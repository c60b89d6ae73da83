"""Steps parked on disk, for formats whose layout depends on all of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np


class Record(NamedTuple):
    """Where an array lies in the spool. Equal arrays have equal records."""

    position: int
    shape: tuple[int, ...]
    dtype: np.dtype


class Spool:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._positions: dict[Hashable, int] = {}
        self.times: list[float] = []
        self.steps: list[dict[Any, Record]] = []

    def add(self, time: float, arrays: Mapping[Any, np.ndarray]) -> None:
        self.times.append(time)
        self.steps.append({key: self._store(values) for key, values in arrays.items()})

    def load(self, record: Record) -> np.ndarray:
        self._stream.seek(record.position)
        size = int(np.prod(record.shape)) * record.dtype.itemsize
        return np.frombuffer(self._stream.read(size), record.dtype).reshape(record.shape)

    def shared(self) -> dict[Any, list[Record]]:
        """Each step's record of the arrays that all steps have. A step with no points may lack any."""
        filled = [step for step in self.steps if step["points"].shape[0]] or self.steps
        return {
            key: [step.get(key, first._replace(shape=(0, *first.shape[1:]))) for step in self.steps]
            for key, first in filled[0].items()
            if all(key in step and step[key].shape[1:] == first.shape[1:] for step in filled)
        }

    def _store(self, values: np.ndarray) -> Record:
        data = values.tobytes()
        digest = sha256(data).digest()
        if digest not in self._positions:
            self._positions[digest] = self._stream.seek(0, 2)
            self._stream.write(data)
        return Record(self._positions[digest], values.shape, values.dtype)


@contextmanager
def spooling(folder: Path) -> Iterator[Spool]:
    with TemporaryFile(dir=folder) as stream:
        yield Spool(stream)


def stacked_layout(records: list[Record]) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and type of these arrays put end to end."""
    shape = (sum(record.shape[0] for record in records), *records[0].shape[1:])
    return shape, np.result_type(*{record.dtype for record in records})
