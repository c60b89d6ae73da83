"""A MATLAB file: grids in the order of meshgrid, time last, and a variable for each component."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from scipy.io import savemat

from ...core.errors import InputError
from ...meshes.labelled import COMPONENTS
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
                values = np.concatenate(list(parts)) if sizes else next(parts)
                further = [own for own in sizes if own.startswith(COMPONENTS)]
                order = further + [own for own in ("y", "x", "z", "point", "sample", "time") if own in sizes]
                values = values.transpose([list(sizes).index(own) for own in order])
                for index in np.ndindex(values.shape[: len(further)]):
                    ending = "".join("xyz"[k] if size == 3 else str(k) for k, size in zip(index, values.shape))
                    # Away from the start of a file, savemat appends.
                    savemat(stream, {f"{name}_{ending}" if ending else name: values[index]}, oned_as="column")
            stream.seek(0)
            stream.write(f"MATLAB 5.0 MAT-file, {self.signature}".encode().ljust(_HEADER_TEXT))
