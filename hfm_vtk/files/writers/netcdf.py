"""NetCDF-4, in the layout of `Model.to_xarray`."""

from __future__ import annotations

from pathlib import Path

import h5netcdf

from .format import Format, Steps
from .stacked import plainly_named, stacking


class Writer(Format):
    prepare = staticmethod(plainly_named)

    def write(self, folder: Path, steps: Steps) -> None:
        # Through a Python file, which reports a full disk at once.
        with stacking(folder, steps) as variables, (folder / self.path.name).open("w+b") as stream:
            with h5netcdf.File(stream, "w") as file:
                file.dimensions = {name: size for own in variables.values() for name, size in own.sizes.items()}
                coordinates = [name for name in ("time", "x", "y", "z") if name not in file.dimensions]
                for name, (sizes, dtype, parts) in variables.items():
                    stored, start = file.create_variable(name, tuple(sizes), dtype), 0
                    for part in parts:
                        stored[slice(start, start := start + len(part)) if sizes else ...] = part
                    if coordinates and name not in (*coordinates, *file.dimensions):
                        stored.attrs["coordinates"] = " ".join(coordinates)
            # At the end, since programs know NetCDF by its first bytes.
            stream.seek(0, 2)
            stream.write(self.signature.encode())
