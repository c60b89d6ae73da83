"""VTK's legacy .vtk files."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import VTK_CHAR
from vtkmodules.vtkIOLegacy import vtkGenericDataObjectReader

from .. import Series, Step, check_claim
from .common import ends, run

_ASCII = re.compile(rb".*\n.*\n\s*ASCII", re.I)
_COUNT = re.compile(rb"^(?:POINTS|POINT_DATA|CELL_DATA|CELLS)\s+(\d+)", re.M)
_CELL_LISTS = {b"UNSTRUCTURED_GRID": [b"CELLS"], b"POLYDATA": [b"VERTICES", b"LINES", b"POLYGONS", b"TRIANGLE_STRIPS"]}
_SIZES = re.compile(rb"\n\w+ +(\d+) +(\d+)")


def open_series(path: Path) -> Series:
    head, tail, _ = ends(path)
    check_claim(path, max([*map(int, _COUNT.findall(head)), *_cell_counts(path, head)], default=0))
    unterminated = bool(_ASCII.match(head)) and not tail[-1:].isspace()
    return Series([Step(str(path), partial(_load, path, unterminated))], [path])


def _cell_counts(path: Path, head: bytes) -> Iterator[int]:
    """The sizes that the lists of cells claim. They come after the points, far from the head."""
    for kind, keywords in _CELL_LISTS.items():
        if kind in head:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                for start in (data.find(b"\n" + keyword + b" ") for keyword in keywords):
                    sizes = _SIZES.match(data[start : start + 80]) if start > 0 else None
                    yield from map(int, sizes.groups() if sizes else ())


def _load(path: Path, unterminated: bool) -> Any:
    reader = vtkGenericDataObjectReader()
    if unterminated:
        # Where text ends on a digit, VTK leaves any missing values as stray memory and reports nothing.
        text = numpy_to_vtk(np.frombuffer(path.read_bytes() + b"\n", np.int8), deep=True, array_type=VTK_CHAR)
        reader.SetInputArray(text)
        reader.ReadFromInputStringOn()
    # By default it loads only the first array of each kind.
    for kind in ("Scalars", "Vectors", "Normals", "Tensors", "ColorScalars", "TCoords", "Fields"):
        getattr(reader, f"ReadAll{kind}On")()
    return run(reader, path)
