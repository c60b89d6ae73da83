"""VTKHDF, with one step or many."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from vtkmodules.vtkIOHDF import vtkHDFReader

from . import Series, Step
from .hdf5_storage import check_file
from .vtk_common import as_mesh, run, times_of, watching


def open_series(path: Path) -> Series:
    sources = [path, *check_file(path)]
    reader = vtkHDFReader()
    with watching(path):
        reader.SetFileName(str(path))
        reader.UpdateInformation()
    times = times_of(reader)
    # A reader holds its file open, and a series of files may be longer than the limit on open ones.
    if not times or len(times) == 1:
        return Series([Step(str(path), lambda: run(vtkHDFReader(), path), times[0] if times else None)], sources)
    steps = [Step(f"step {k} of {path}", partial(_load, reader, path, k), time) for k, time in enumerate(times)]
    return Series(steps, sources)


def _load(reader: vtkHDFReader, path: Path, step: int) -> Any:
    with watching(path):
        reader.SetStep(step)
        reader.Update()
    output = reader.GetOutputDataObject(0)
    copy = output.NewInstance()
    copy.DeepCopy(output)  # The reader fills the same object at the next step.
    return as_mesh(copy, path)
