"""NumPy archives: named arrays, or a packed cloud."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ...core.arrangement import arrange
from ..packed import HEADER, open_packed
from . import Series, Step
from .archive import members


def open_series(path: Path) -> Series:
    arrays = members(path)
    if HEADER in arrays:
        return open_packed(path, arrays)
    times, cloud = arrange(arrays, str(path))
    if len(times) == 1:
        # One file of many, most likely, so it keeps nothing in memory.
        return Series([Step(str(path), lambda: arrange(members(path), str(path)).cloud(0), times[0])], [path])
    return Series(
        [Step(f"step {step} of {path}", partial(cloud, step), time) for step, time in enumerate(times)], [path]
    )
