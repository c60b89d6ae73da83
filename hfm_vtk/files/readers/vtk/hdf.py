"""VTKHDF, with one step or many."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from vtkmodules.vtkIOHDF import vtkHDFReader

from .. import Series, Step, damaged
from ..arrays.hdf5_storage import check_file
from .common import as_mesh, run, times_of, watching


def open_series(path: Path) -> Series:
    sources = [path, *check_file(path)]
    _check_counts(path)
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


def _check_counts(path: Path) -> None:
    """VTK takes memory by these counts, before it looks at the arrays."""
    sizes, claims = [0], [0]

    def note(name: str, member: Any) -> None:
        if isinstance(member, h5py.Dataset) and member.size:
            sizes.append(member.size)
            claims.append(int(np.max(member)) if name.rpartition("/")[2].startswith("NumberOf") else 0)

    with h5py.File(path, "r") as file:
        file.visititems(note)
    if max(claims) > max(sizes):
        raise damaged(path, f"it claims {max(claims):,} values, and its largest array has {max(sizes):,}")


def _load(reader: vtkHDFReader, path: Path, step: int) -> Any:
    with watching(path):
        reader.SetStep(step)
        reader.Update()
    output = reader.GetOutputDataObject(0)
    copy = output.NewInstance()
    copy.DeepCopy(output)  # The reader fills the same object at the next step.
    return as_mesh(copy, path)
