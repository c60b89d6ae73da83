"""Noticing an input that is rewritten while it is in use."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..data.layout import Samples


class Watch:
    """Files as they are now. One may grow, as a running solver's does, so long as the steps that were read stay."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._stamps = {file: _stamp(file) for file in map(Path.absolute, files)}
        self._marks: dict[int, int] = {}

    def changed(self) -> Path | None:
        return next((file for file, stamp in self._stamps.items() if _stamp(file) != stamp), None)

    def require_same(self, step: int, samples: Samples, label: str) -> None:
        """Refuse a step that differs from what it was when it was first shown here."""
        mark, points = 0, samples.layout.points
        for array in (samples.values, points[:: len(points) // 1000 + 1]):
            mark = zlib.crc32(np.ascontiguousarray(array).data, mark)
        if self._marks.setdefault(step, mark) != mark and self.changed():
            raise InputError(f"{label} has changed since it was read. Let its writer finish, then start again.")


def _stamp(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
