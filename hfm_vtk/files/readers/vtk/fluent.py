"""Fluent's HDF5: the mesh of a .cas.h5 through VTK, with the cell values of each .dat.h5.

VTK reads only the data file of the case's own name, and no time. A run in time has one case and many data files.
"""

from __future__ import annotations

import re
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyvista as pv
from vtkmodules.vtkIOFLUENTCFF import vtkFLUENTCFFReader

from ....core.errors import InputError
from ....meshes.sampling import leaves
from ...numbering import by_number
from .. import Series, Step, as_damage, damaged
from ..arrays import hdf5
from ..arrays.hdf5_arrays import opened
from .common import blocks_of, watching

_CASE, _DATA = ".cas.h5", ".dat.h5"
_FLOW_TIME = re.compile(rb"\(flow-time ([-+.\de]+)\)")


def open_series(path: Path) -> Series:
    with opened(path) as stored:
        if "settings" not in stored and "results" not in stored:  # Only its name is like Fluent's.
            return hdf5.open_series(path)
    cases = [file for file in path.parent.iterdir() if file.name.lower().endswith(_CASE)]
    if path.name.lower().endswith(_DATA):
        case = _case_of(path, cases)
        if case is None:
            raise InputError(f"{path} is Fluent data, which has no mesh. Put the run's {_CASE} file beside it.")
        return Series([_step(case, path)], [path])
    files = by_number(file for file in path.parent.glob(f"*{_DATA}") if _case_of(file, cases) == path)
    steps = [_step(path, file) for file in files] or [Step(str(path), lambda: blocks_of(_zones(path)))]
    return Series(steps, [path, *files])


def _case_of(data: Path, cases: list[Path]) -> Path | None:
    """run-00010.dat.h5 belongs to run-00010.cas.h5, or else to run.cas.h5, or else to the only case."""
    stem = re.compile(rf"(?:\W|_|{re.escape(_DATA)})")
    named = [
        case for case in cases if data.name.startswith(case.name[:-7]) and stem.match(data.name, len(case.name) - 7)
    ]
    return max(named, key=lambda case: len(case.name), default=cases[0] if len(cases) == 1 else None)


def _step(case: Path, data: Path) -> Step:
    with opened(data) as file:
        settings = np.ravel(file["settings/Data Variables"][()])[0] if "settings/Data Variables" in file else b""
    time = _FLOW_TIME.search(settings)
    return Step(str(data), partial(_load, case, data), float(time[1]) if time else None)


def _zones(case: Path) -> list[Any]:
    status = case.stat()
    return [zone.copy(deep=False) for zone in _read_zones(case.resolve(), status.st_mtime_ns, status.st_size)]


@lru_cache(maxsize=1)
def _read_zones(case: Path, *version: int) -> list[Any]:
    """In the order of their cells' numbers."""
    with opened(case) as file, as_damage(case, KeyError):
        if "meshes/1/cells/tree" in file:
            raise InputError(f"The Fluent mesh {case} has hanging nodes. Export the run as EnSight Gold or CGNS.")
        count = int(np.ravel(file["meshes/1"].attrs["cellCount"])[0])
    reader = vtkFLUENTCFFReader()
    with watching(case):
        reader.SetFileName(str(case))
        reader.UpdateInformation()
        reader.DisableAllCellArrays()
        reader.Update()
    zones = [pv.wrap(zone) for zone in leaves(reader.GetOutput())]
    if sum(zone.GetNumberOfCells() for zone in zones) != count:
        raise damaged(case, f"VTK does not find its {count:,} cells")
    return zones


def _load(case: Path, data: Path) -> Any:
    zones = _zones(case)
    ends = np.cumsum([zone.n_cells for zone in zones])
    with opened(data) as file, as_damage(data, KeyError, ValueError):
        for phase, fields in file["results/1"].items():
            for name, sections in fields["cells"].items() if phase.startswith("phase") and "cells" in fields else ():
                if name == "fields" or not len(sections):
                    continue
                values = _values(list(sections.values()), ends[-1], f"{data} does not fit the mesh of {case}")
                name = name if phase == "phase-1" else f"{phase}-{name}"
                for k, column in enumerate(values.T):
                    for zone, own in zip(zones, np.split(column, ends[:-1])):
                        zone.cell_data[name if values.shape[1] == 1 else f"{name}_{k}"] = own
    return zones[0] if len(zones) == 1 else blocks_of(zones)


def _values(sections: list[Any], count: int, misfit: str) -> np.ndarray:
    """(cells, columns), with NaN in zones that lack the field. Species and user scalars are columns."""
    values = np.full((count, int(np.prod(sections[0].shape[1:]))), np.nan)
    for section in sections:
        first, last = (int(np.ravel(section.attrs[name])[0]) for name in ("minId", "maxId"))
        if not 0 < first <= last <= count:
            raise InputError(f"{misfit}. Put its own case file beside it, under its name.")
        values[first - 1 : last] = section[()].reshape(last - first + 1, -1)
    return values
