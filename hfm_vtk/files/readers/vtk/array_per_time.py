"""One mesh with an array for each time, as COMSOL writes it."""

from __future__ import annotations

import mmap
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ....data.times import by_time_in_name
from ....meshes.samples import numeric_arrays
from ....meshes.sampling import leaves, shallow_copy
from .. import Series, Step


def split_by_time(path: Path, series: Series) -> Series:
    """Any other file stays one step, and is not loaded."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if all(text.find(mark) < 0 for mark in (b"@_t=", b"@ t=", b"@%20t=")):
            return series
    mesh, *others = leaves(series.steps[0].load())
    at_times = {} if others else by_time_in_name([name for name, _ in numeric_arrays(mesh)], str(path))
    timed = {full for names in at_times.values() for full in names.values()}

    def load(names: Mapping[str, str]) -> Any:
        step = shallow_copy(mesh)
        for data in (step.GetPointData(), step.GetCellData()):
            own = {name: data.GetArray(full) for name, full in names.items() if data.HasArray(full)}
            for full in timed:
                data.RemoveArray(full)
            for name, array in own.items():
                renamed = array.NewInstance()
                renamed.DeepCopy(array)
                renamed.SetName(name)
                data.AddArray(renamed)
        return step

    steps = [Step(f"time {time:g} of {path}", partial(load, names), time) for time, names in at_times.items()]
    # A lone time keeps its full names, which --array may give.
    return series._replace(steps=steps) if len(steps) > 1 else series
