"""EnSight Gold cases, text or binary. Each part is a block with its name."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from vtkmodules.vtkIOEnSight import vtkEnSightGoldCombinedReader, vtkGenericEnSightReader

from .. import Series, damaged
from ..vtk.common import steps_of, watching
from .ensight_case import Entry, entries_of
from .ensight_walk import check_all_steps, encoding_of, walk_geometry, walk_variable


def open_series(path: Path) -> Series:
    entries = entries_of(path)
    _check_whole(entries)
    is_text = encoding_of(entries[0].files[0]) == "text"
    # The newer reader keeps the geometry between steps, but stumbles on a blank description in text.
    reader = vtkGenericEnSightReader() if is_text else vtkEnSightGoldCombinedReader()
    with watching(path):
        reader.SetCaseFileName(str(path.absolute()))
        reader.UpdateInformation()
    # The older one rounds times to float32.
    exact = {float(np.float32(time)): float(time) for entry in entries for time in entry.times} if is_text else {}
    steps = [
        step._replace(time=step.time and exact.get(float(np.float32(step.time)), step.time))
        for step in steps_of(reader, path)
    ]
    return Series(steps, [path, *(file for entry in entries for file in entry.files)])


def _check_whole(entries: list[Entry]) -> None:
    for entry in entries:
        for file in entry.files if entry.in_file_set else ():
            check_all_steps(file, len(entry.times) if len(entry.files) == 1 else 1)
    geometry, *variables = entries
    if geometry.in_file_set:
        return
    encoding = encoding_of(geometry.files[0])
    counts = {file: walk_geometry(file, encoding) for file in geometry.files}
    for entry in (entry for entry in variables if not entry.in_file_set):
        covered = {}
        for file, time in zip(entry.files, [*entry.times, None]):
            # Where only the coordinates change, later geometries may leave out the elements.
            first, own = counts[geometry.files[0]], counts[geometry.file_at(time)]
            parts = {
                number: {**first.get(number, {}), **part} if len(part) < 2 else part for number, part in own.items()
            }
            covered[file] = walk_variable(file, encoding, parts, entry.components, entry.at_nodes)
        if len(geometry.files) == 1 and len(set(covered.values())) > 1:
            raise damaged(min(covered, key=covered.__getitem__), "it has fewer parts than the other steps")
