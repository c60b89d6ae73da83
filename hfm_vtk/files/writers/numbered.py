"""A .vtu or .vti file, or for several steps numbered files and a .series index."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from .contents import as_unstructured, filled_parts
from .format import Format, Steps, existing, step_files, step_name
from .vtk_xml import write_dataset


class Writer(Format):
    @property
    def _index(self) -> Path:
        return self.path.with_name(f"{self.path.name}.series")

    @property
    def main(self) -> Path:
        return self.path if self.steps == 1 else self._index

    def replaced_files(self) -> list[Path]:
        single = existing(self.path)
        series = existing(self._index) + step_files(self.path.parent, self.path.stem, re.escape(self.path.suffix))
        if self.steps is None:
            return single + series
        needed, stale = (single, series) if self.steps == 1 else (series, single)
        return needed + [file for file in stale if self.wrote(file)]

    def prepare(self, mesh: Any) -> Any:
        if self.path.suffix.lower() == ".vtu":
            return as_unstructured(mesh)
        parts = filled_parts(mesh)
        if len(parts) != 1 or not parts[0].IsA("vtkImageData"):
            raise InputError(f"{self.path} can hold only an evenly spaced grid, not this mesh. Write .pvd or .vtu.")
        return parts[0]

    def write(self, folder: Path, steps: Steps) -> None:
        files, grids = [], set()
        for step, (time, mesh) in enumerate(steps):
            if mesh.IsA("vtkImageData"):
                grids.add((mesh.GetExtent(), mesh.GetOrigin(), mesh.GetSpacing(), mesh.GetDirectionMatrix().GetData()))
            if len(grids) > 1:  # ParaView would show every step on the first one's grid.
                raise InputError(f"{self.path} cannot hold a grid that changes from step to step. Write .pvd.")
            name = self.path.name if self.steps == 1 else step_name(self.path.stem, step) + self.path.suffix
            write_dataset(folder / name, mesh, time, self.signature)
            files.append({"name": name, "time": time})
        if self.steps != 1:
            index = {"file-series-version": "1.0", "comment": self.signature, "files": files}
            (folder / self._index.name).write_text(json.dumps(index, indent=2, ensure_ascii=False), encoding="utf-8")
