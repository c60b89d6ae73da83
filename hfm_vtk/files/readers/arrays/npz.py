"""NumPy archives: named arrays, or a packed cloud."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ...packed import HEADER, open_packed
from .. import Series
from .archive import members
from .named import series_of_arrays


def open_series(path: Path) -> Series:
    arrays = members(path)
    return open_packed(path, arrays) if HEADER in arrays else series_of_arrays(path, partial(members, path))
