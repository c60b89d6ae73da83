"""CGNS, in HDF5 or ADF, through VTK: the zones of every base, without their boundary patches."""

from __future__ import annotations

from pathlib import Path

from vtkmodules.vtkIOCGNSReader import vtkCGNSReader

from .. import Series, damaged
from .common import steps_of, watching


def open_series(path: Path) -> Series:
    reader = vtkCGNSReader()
    with watching(path):
        if not reader.CanReadFile(str(path)):
            raise damaged(path, "it cannot be opened as CGNS")
        reader.SetFileName(str(path))
        reader.UpdateInformation()
    reader.EnableAllBases()
    reader.EnableAllPointArrays()
    reader.EnableAllCellArrays()
    reader.SetCacheMesh(False)  # The cache would hide a mesh that moves.
    steps = steps_of(reader, path)
    return Series([steps[0]._replace(label=str(path))] if len(steps) == 1 else steps, [path])
