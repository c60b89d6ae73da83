"""Telling our own results from the data that they lie among."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from .readers import SURFACES, format_of

MARK = "Part of the hfm-vtk result"
NOTES = (".txt", ".xml")
_MARKED_AT_START = (".vtu", ".vti", ".vtp", ".vtr", ".vts", ".vtm", ".series", ".h5", ".vtkhdf", ".hdf", ".mat")
_TABLE_HEADER = re.compile(rb"time,x,y,z,(.*,)?(velocity_uncertainty|valid)[,\n]")
_FIRST_PIECE = re.compile(rb'file="([^"]+_steps/[^"]+)"')


def without_results(files: list[Path]) -> list[Path]:
    """Results are input only where they are named, or where there is no other data."""
    others = [file for file in files if not is_result(file)]
    data = [file for file in others if file.suffix.lower() not in (*NOTES, *SURFACES)]
    only_a_plot = len(data) == 1 and format_of(data[0]) == "images.image"
    return others if data and not only_a_plot else files


def is_result(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix == ".pvd":
        piece = _FIRST_PIECE.search(_bytes_of(file, 0, 2000))
        return piece is not None and MARK.encode() in _bytes_of(file.parent / os.fsdecode(piece[1]), 0, 200)
    if suffix in (".xdmf", ".xmf"):
        return is_result(file.with_name(f"{file.name}.h5"))
    if suffix == ".csv":
        return bool(_TABLE_HEADER.match(_bytes_of(file, 0, 10_000)))
    if suffix in (".npz", ".nc"):
        return MARK.encode() in _bytes_of(file, -200, 200)
    return suffix in _MARKED_AT_START and MARK.encode() in _bytes_of(file, 0, 200)


def _bytes_of(file: Path, start: int, count: int) -> bytes:
    """What cannot be read is left for its reader to explain."""
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open("rb") as stream:
                stream.seek(start, os.SEEK_END if start < 0 else os.SEEK_SET)
                return stream.read(count)
    return b""
