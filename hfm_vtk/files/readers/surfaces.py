"""Surface meshes from CAD and meshing tools: STL, PLY and OBJ."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from . import Series, Step
from .vtk_common import run

_READERS = {
    ".stl": ("vtkIOGeometry", "vtkSTLReader"),
    ".obj": ("vtkIOGeometry", "vtkOBJReader"),
    ".ply": ("vtkIOPLY", "vtkPLYReader"),
}


def open_series(path: Path) -> Series:
    module, name = _READERS[path.suffix.lower()]
    make_reader = getattr(import_module(f"vtkmodules.{module}"), name)
    return Series([Step(str(path), lambda: run(make_reader(), path))], [path])
