"""A calibration as rows of column, row, x and y."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...data.missing import with_nan
from ...data.names import axis_of, listed, plain
from ..readers.arrays.table import read_columns

_NAMES = ("column", "row", "x", "y")
_PIXEL = r"(px|pix|pixels?|image|img)"
_IN_PIXELS = {
    name: re.compile(rf"({_PIXEL} )?({words})( {_PIXEL})?|{axis} ?{_PIXEL}|{_PIXEL} ?{axis}")
    for name, words, axis in (("column", "col|cols|columns?|u", "x"), ("row", "rows?|v", "y"))
}
_WORLD = re.compile(r"[ _-]?(world|real|physical)[ _-]?", re.I)


def pairs_in_memory(source: Any) -> np.ndarray | None:
    """None for a file or a picture."""
    if isinstance(source, (str, os.PathLike)):
        return None
    if hasattr(source, "keys"):
        return _picked({str(name): with_nan(source[name]) for name in source}, "The calibration")
    pairs = with_nan(source)
    if pairs.dtype.kind not in "buif" or pairs.ndim < 2:
        raise InputError(f"The calibration is {source!r:.40}. Give a file, a picture, or rows of column, row, x, y.")
    return pairs.astype(float) if pairs.shape[1:] == (4,) else None


def pairs_in_table(path: Path, label: str) -> np.ndarray:
    return _picked(read_columns(path, _NAMES), label)


def _picked(columns: dict[str, np.ndarray], label: str) -> np.ndarray:
    meanings = {name: _meaning(name) for name in columns}
    found = [[name for name in columns if meanings[name] == wanted] for wanted in _NAMES]
    if any(len(names) != 1 for names in found):
        raise InputError(f"{label} has numbers under {listed(columns)}. Name four columns column, row, x and y.")
    pairs = np.column_stack([columns[name] for (name,) in found]).astype(float)
    if any(meanings[name] == "z" and np.ptp(columns[name]) > 0 for name in columns):
        raise InputError(f"{label} has points at several z. Keep those in the plane of the dye.")
    return pairs


def _meaning(name: str) -> str | None:
    # The units matter in "x (px)", and do not in "column (from 0)".
    spellings = [" ".join(re.findall(r"[a-z]+", own)) for own in (name.lower(), plain(name))]
    in_pixels = (meaning for meaning, pattern in _IN_PIXELS.items() if any(map(pattern.fullmatch, spellings)))
    return next(in_pixels, None) or axis_of(_WORLD.sub("", name))
