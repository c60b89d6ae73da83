"""VTK's legacy .vtk files."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import Any

from vtkmodules.vtkIOLegacy import vtkGenericDataObjectReader

from . import Series, Step, damaged
from .vtk_common import run

_COUNT = re.compile(rb"^(?:POINTS|POINT_DATA|CELL_DATA|CELLS)\s+(\d+)", re.M)


def open_series(path: Path) -> Series:
    with path.open("rb") as file:
        claimed = max(map(int, _COUNT.findall(file.read(4096))), default=0)
    if claimed > path.stat().st_size:
        raise damaged(path, f"it claims {claimed:,} points or cells in {path.stat().st_size:,} bytes")
    return Series([Step(str(path), partial(_load, path))], [path])


def _load(path: Path) -> Any:
    reader = vtkGenericDataObjectReader()
    # By default it loads only the first array of each kind.
    for kind in ("Scalars", "Vectors", "Normals", "Tensors", "ColorScalars", "TCoords", "Fields"):
        getattr(reader, f"ReadAll{kind}On")()
    return run(reader, path)
