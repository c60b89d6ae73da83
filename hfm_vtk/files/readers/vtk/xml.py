"""VTK's XML files: serial, parallel and multiblock."""

from __future__ import annotations

import math
import os
import re
from functools import partial
from html import unescape
from pathlib import Path
from typing import Any

from vtkmodules import vtkIOXML

from .. import Series, Step, beside, check_claim, damaged, open_file
from .common import blocks_of, ends, run

_STRUCTURED_PIECES = ("PImageData", "PRectilinearGrid", "PStructuredGrid")
_COMPOSITE_READERS = {
    "vtkMultiBlockDataSet": "MultiBlockData",
    "vtkPartitionedDataSet": "PartitionedDataSet",
    "vtkPartitionedDataSetCollection": "PartitionedDataSetCollection",
    "vtkOverlappingAMR": "UniformGridAMR",
    "vtkNonOverlappingAMR": "UniformGridAMR",
}
_TYPE = re.compile(rb"""<VTKFile[^>]*?\stype\s*=\s*["'](\w+)""")
_PIECE = re.compile(rb"""<(?:Piece|DataSet)\b[^>]*?\s(?:Source|file)\s*=\s*(["'])(.*?)\1""")
_COUNT = re.compile(rb"""NumberOf(?:Points|Cells|Polys|Lines|Verts|Strips|Tuples|Components)\s*=\s*["']\s*(\d+)""")
_EXTENT = re.compile(rb"""\bExtent\s*=\s*["'](\s*-?\d+(?:\s+-?\d+){5})""")
_VALUES_ON_GRID = re.compile(rb"<(?:PointData|CellData|Points)\b[^>]*>\s*<DataArray")


def open_series(path: Path) -> Series:
    kind, head = _check_ends(path)
    pieces = []
    if kind in _COMPOSITE_READERS or re.match("P[A-Z]", kind):
        head = path.read_bytes()
        names = [unescape(os.fsdecode(name)) for _, name in _PIECE.findall(head) if name]
        pieces = [open_file(beside(path, name), named_by=path) for name in names]
    sources = [path, *(source for piece in pieces for source in piece.sources)]
    # VTK joins structured pieces by overwriting, so one piece's ghost cells would hide another's real ones.
    if kind in _STRUCTURED_PIECES and b"vtkGhostType" in head:
        return Series([Step(str(path), lambda: blocks_of(piece.steps[0].load() for piece in pieces))], sources)
    return Series([Step(str(path), partial(_load, path, kind))], sources)


def _load(path: Path, kind: str) -> Any:
    make_reader = getattr(vtkIOXML, f"vtkXML{_COMPOSITE_READERS.get(kind, kind)}Reader", None)
    if make_reader is None:
        raise damaged(path, f"{kind} is no type of VTK data set")
    reader = make_reader()
    if kind.endswith("AMR"):
        reader.SetMaximumLevelsToReadByDefault(0)  # All of them.
    return run(reader, path)


def _check_ends(path: Path) -> tuple[str, bytes]:
    """The file's type and first bytes, if it is whole. VTK reads some cut files without a word."""
    head, tail, _ = ends(path)
    kind = _TYPE.search(head)
    if kind is None:
        raise damaged(path, "it does not begin as a VTK XML file does")
    if b"</VTKFile>" not in tail:
        raise damaged(path, "it stops before its closing tag")
    claims = list(map(int, _COUNT.findall(head)))
    for extent in _EXTENT.findall(head) if _VALUES_ON_GRID.search(head) else ():
        limits = list(map(int, extent.split()))
        claims.append(math.prod(high - low + 1 for low, high in zip(limits[::2], limits[1::2])))
    check_claim(path, max(claims, default=0), compressed=True)
    return kind[1].decode(), head
