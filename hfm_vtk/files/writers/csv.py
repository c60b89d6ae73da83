"""One table with a row for each point and time."""

from __future__ import annotations

import csv
from itertools import product
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...meshes.sampling import set_aside_name, with_mark_at_points
from .contents import Arrays, as_table
from .format import Format, Steps
from .spool import spooling

ROWS_AT_ONCE = 10_000
LEADING_COLUMNS = ("time", "x", "y", "z")


class Writer(Format):
    def prepare(self, mesh: Any) -> Arrays:
        points, arrays = as_table(with_mark_at_points(mesh), reserved=(*LEADING_COLUMNS, "points"))
        return {"points": points, **arrays}

    def write(self, folder: Path, steps: Steps) -> None:
        with spooling(folder) as spool, (folder / self.path.name).open("w", encoding="utf-8", newline="") as stream:
            for time, arrays in steps:
                spool.add(time, arrays)
            columns = spool.shared()
            csv.writer(stream, lineterminator="\n").writerow(_header({n: r[0].shape for n, r in columns.items()}))
            for step, time in enumerate(spool.times):
                _write_rows(stream, time, [spool.load(records[step]) for records in columns.values()])


def _header(shapes: dict[str, tuple[int, ...]]) -> list[str]:
    titles = [title for name, shape in shapes.items() if name != "points" for title in _titles(name, shape[1:])]
    header = list(LEADING_COLUMNS)
    # From the right, where the results are: an input's `velocity_x` gives way to a component of `velocity`.
    for title in reversed(titles):
        header.insert(len(LEADING_COLUMNS), set_aside_name(title, header))
    # A spreadsheet would run these as formulas.
    return [f"'{title}" if title.startswith(("=", "+", "-", "@", "\t", "\r")) else title for title in header]


def _titles(name: str, components: tuple[int, ...]) -> list[str]:
    if not components:
        return [name]
    labels = {3: list("xyz"), 9: [i + j for i, j in product("xyz", repeat=2)]}
    return [f"{name}_{label}" for label in labels.get(components[0], map(str, range(components[0])))]


def _write_rows(stream: IO[str], time: float, arrays: list[np.ndarray]) -> None:
    columns = [column for values in arrays for column in np.atleast_2d(values.T)]
    # Nine digits give a float32 back exactly; its repr as a Python float has seventeen.
    row = ",".join([repr(time), *("%.9g" if column.dtype == np.float32 else "%r" for column in columns)]) + "\n"
    for start in range(0, len(arrays[0]), ROWS_AT_ONCE):
        chunk = (column[start : start + ROWS_AT_ONCE].tolist() for column in columns)
        stream.writelines(row % values for values in zip(*chunk))
