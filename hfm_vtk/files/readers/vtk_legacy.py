"""VTK's legacy .vtk files."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import VTK_CHAR
from vtkmodules.vtkIOLegacy import vtkGenericDataObjectReader

from . import Series, Step, damaged
from .vtk_common import ends, run

_ASCII = re.compile(rb".*\n.*\n\s*ASCII", re.I)
_COUNT = re.compile(rb"^(?:POINTS|POINT_DATA|CELL_DATA|CELLS)\s+(\d+)", re.M)


def open_series(path: Path) -> Series:
    head, tail, size = ends(path)
    claimed = max(map(int, _COUNT.findall(head)), default=0)
    if claimed > size:
        raise damaged(path, f"it claims {claimed:,} points or cells in {size:,} bytes")
    unterminated = bool(_ASCII.match(head)) and not tail[-1:].isspace()
    return Series([Step(str(path), partial(_load, path, unterminated))], [path])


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
