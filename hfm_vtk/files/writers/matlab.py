"""A MATLAB file: grids in the order of meshgrid, and time last."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from scipy.io import savemat

from ...core.errors import InputError
from .format import Format, Steps
from .stacked import plainly_named, stacking

_MOST_BYTES = 2**31
_HEADER_TEXT = 116


class Writer(Format):
    prepare = staticmethod(plainly_named)

    def write(self, folder: Path, steps: Steps) -> None:
        with stacking(folder, steps) as variables, (folder / self.path.name).open("wb") as stream:
            for name, (sizes, dtype, parts) in variables.items():
                if math.prod(sizes.values()) * dtype.itemsize >= _MOST_BYTES:
                    raise InputError(f"{name} is over the 2 GB that {self.path} allows. Write .nc, for ncread.")
                order = sorted(sizes, key=lambda own: {"y": -3, "x": -2, "z": -1, "time": 1}.get(own, 0))
                values = np.concatenate(list(parts)) if sizes else next(parts)
                # Away from the start of a file, savemat appends.
                savemat(stream, {name: values.transpose([list(sizes).index(own) for own in order])}, oned_as="column")
            stream.seek(0)
            stream.write(f"MATLAB 5.0 MAT-file, {self.signature}".encode().ljust(_HEADER_TEXT))
