"""A NumPy archive: arrays by step where the points stay the same, and rows where they change."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import dtype_to_descr, write_array_header_1_0

from ...meshes.sampling import with_mark_at_points
from .contents import Arrays, as_table
from .format import Format, Steps
from .spool import spooling, stacked_layout


class Writer(Format):
    def prepare(self, mesh: Any) -> Arrays:
        points, arrays = as_table(with_mark_at_points(mesh), reserved=("time", "points"))
        tensors = {name: values.reshape(-1, 3, 3) for name, values in arrays.items() if values.shape[1:] == (9,)}
        return {"points": points, **arrays, **tensors}

    def write(self, folder: Path, steps: Steps) -> None:
        with spooling(folder) as spool, ZipFile(folder / self.path.name, "w") as archive:
            archive.comment = self.signature.encode()
            for time, arrays in steps:
                spool.add(time, arrays)
            columns = spool.shared()
            points = columns["points"]
            is_fixed = len(set(points)) == 1
            repeats = [1 if is_fixed else record.shape[0] for record in points]
            times = (np.full(count, time) for count, time in zip(repeats, spool.times))
            _add(archive, "time", (sum(repeats),), np.dtype(float), times)
            for name, records in columns.items():
                if is_fixed and name == "points":
                    records = records[:1]
                shape, dtype = stacked_layout(records)
                if is_fixed and name != "points":
                    shape = (len(records), *records[0].shape)
                _add(archive, name, shape, dtype, map(spool.load, records))


def _add(archive: ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype, chunks: Iterable[np.ndarray]) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        write_array_header_1_0(member, {"descr": dtype_to_descr(dtype), "fortran_order": False, "shape": shape})
        for chunk in chunks:
            member.write(chunk.astype(dtype, copy=False).tobytes())
