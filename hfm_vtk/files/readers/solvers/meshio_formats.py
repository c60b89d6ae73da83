"""The mesh formats that only meshio reads: Gmsh, Abaqus, Nastran, MED, SU2 and others."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

import meshio
import numpy as np
import pyvista as pv

from ....core.errors import InputError
from ....meshes.blocks import matching
from .. import Series, Step, damaged
from ..vtk.common import ends

# How a whole file ends, for the formats where meshio does not look.
_ENDINGS = {
    ".msh": rb"(\$End\w+|\))\s*\Z",
    ".meshb": rb"6\0*\Z",
    ".mdpa": rb"End \w+.*\s*\Z",
    ".vol": rb"endmesh",
    ".post": rb"\$FIN",
    ".dato": rb"\$FIN",
    ".avs": rb"\n\Z",
    ".ele": rb"\d",
}
_WAITING_READERS = ("ansys", "mdpa")


class _Finite(io.BufferedReader):
    """A file for the readers that would wait for ever at its end."""

    _ends_met = 0

    def read(self, size: int | None = -1) -> bytes:
        return self._counted(super().read(size))

    def readline(self, size: int | None = -1) -> bytes:
        return self._counted(super().readline(size))

    def _counted(self, data: bytes) -> bytes:
        self._ends_met += not data
        if self._ends_met > 1:
            raise EOFError("it stops inside a section")
        return data


def open_series(path: Path, parts: Sequence[str] = ()) -> Series:
    if not re.search(_ENDINGS.get(path.suffix.lower(), b""), ends(path)[1]):
        raise damaged(path, "it stops before its closing line")
    return Series([Step(str(path), partial(_load, path, parts))], [path])


def _load(path: Path, parts: Sequence[str]) -> Any:
    try:
        # meshio.read would print its reasons and end the process.
        with redirect_stderr(io.StringIO()):
            mesh = _read(path)
            return pv.from_meshio(_subset(mesh, parts, path) if parts else mesh)
    except InputError:
        raise
    except Exception as error:  # The readers raise whatever they stumble on, down to failed assertions.
        raise damaged(path, f"meshio cannot read it ({error!r:.100})") from error


def _read(path: Path) -> Any:
    name = meshio.extension_to_filetypes[path.suffix.lower()][0]
    if name == "ansys" and ends(path)[0].lstrip().startswith(b"$"):
        name = "gmsh"
    read = getattr(meshio, name.removesuffix("-xml")).read
    if name not in _WAITING_READERS:
        return read(str(path))
    with _Finite(io.FileIO(path)) as file:
        return read(file)


def _subset(mesh: Any, parts: Sequence[str], path: Path) -> Any:
    """The cells of named sets, such as Gmsh's physical groups, with the points that they use."""
    sets = {name: cells for name, cells in mesh.cell_sets.items() if not name.startswith("gmsh:")}
    for name, (tag, dimension) in mesh.field_data.items() if "gmsh:physical" in mesh.cell_data else ():
        tagged = zip(mesh.cells, mesh.cell_data["gmsh:physical"])
        sets.setdefault(name, [np.flatnonzero((tags == tag) & (block.dim == dimension)) for block, tags in tagged])
    by_block = zip(*(sets[name] for name in matching(parts, sets, path)))
    chosen = {
        index: np.unique(np.concatenate(own)).astype(int) for index, own in enumerate(by_block) if any(map(len, own))
    }
    used = np.unique(np.concatenate([mesh.cells[index].data[own].ravel() for index, own in chosen.items()]))
    return meshio.Mesh(
        mesh.points[used],
        [(mesh.cells[index].type, np.searchsorted(used, mesh.cells[index].data[own])) for index, own in chosen.items()],
        {name: values[used] for name, values in mesh.point_data.items()},
        {name: [blocks[index][own] for index, own in chosen.items()] for name, blocks in mesh.cell_data.items()},
    )
