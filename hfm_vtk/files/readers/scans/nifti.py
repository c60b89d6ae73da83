"""NIfTI, through nibabel. Of the header, only the place and the times of the voxels are used."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from ....core.errors import InputError
from ....data.times import as_time
from .. import Series, Step, check_claim, discreetly
from .voxels import Voxels

_PER_SECOND = {"sec": 1, "msec": 1e3, "usec": 1e6}


def open_series(path: Path) -> Series:
    compressed = path.suffix.lower() == ".gz"
    with discreetly(path, "it does not begin as a NIfTI file does"), nibabel.imageglobals.LoggingOutputSuppressor():
        # Opened anew for each step, a compressed file would be unpacked from its start each time.
        image: Any = nibabel.load(path, mmap=False, keep_file_open=compressed and nibabel.load(path).ndim > 3)  # type: ignore
        header, shape = image.header, (*image.shape, 1, 1, 1, 1)[:5]
        unit = header.get_xyzt_units()[1]
    check_claim(path, math.prod(image.shape), compressed)
    if math.prod(shape) != math.prod(image.shape) or shape[4] > 3 or image.get_data_dtype().kind not in "fiu":
        raise InputError(f"{path} has several values in each voxel. Save the one that is the concentration.")
    affine = image.affine.astype(float)
    if not (header["sform_code"] or header["qform_code"]):
        affine = np.diag([*header["pixdim"][1:4], 1.0])  # As the standard says. nibabel would mirror x.
    voxels = Voxels(affine[:3, 3], [np.outer(np.arange(count), affine[:3, k]) for k, count in enumerate(shape[:3])])

    def values(step: int) -> np.ndarray:
        with discreetly(path, f"volume {step} cannot be read"):
            stored = image.dataobj[:, :, :, step] if image.ndim > 3 else image.dataobj[...]
            return np.reshape(stored, (*shape[:3], shape[4]))

    # Without a unit, 1 is only what writers put when they were told nothing.
    interval, start = as_time(header["pixdim"][4]), as_time(header["toffset"][()])
    timed = shape[3] > 1 and interval > 0 and (unit in _PER_SECOND or (unit == "unknown" and interval != 1))
    steps = [
        Step(
            f"volume {step} of {path}" if shape[3] > 1 else str(path),
            partial(voxels.holding, partial(values, step), shape[4]),
            (start + step * interval) / _PER_SECOND.get(unit, 1) if timed else None,
        )
        for step in range(shape[3])
    ]
    return Series(steps, [path])
