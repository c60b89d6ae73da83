"""A reference flow, as degraded for one run, and the packed file that the product reads it from."""

from __future__ import annotations

import importlib
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

PRODUCT_COMMAND = [sys.executable, "-m", "hfm_vtk"]


def flow_tools(flows: Path) -> ModuleType:
    """The folder's own flows.py, which loads, degrades and scores."""
    if not (flows / "flows.py").is_file():
        sys.exit(f"{flows} has no flows.py. Give the folder of reference flows.")
    if str(flows) not in sys.path:
        sys.path.append(str(flows))
    return importlib.import_module("flows")


def folder_of(flows: Path, case: str) -> Path:
    for folder in (flows / case, Path(case)):
        if (folder / "data.npz").is_file():
            return folder.resolve()
    sys.exit(f"{case} is neither a flow in {flows} nor a folder with a data.npz.")


@dataclass(frozen=True)
class Case:
    flows: Path
    folder: Path
    noise: float = 0.0  # over the concentration's spread
    snapshots: int = 0  # 0 keeps them all
    points: int = 0

    @property
    def degradation(self) -> dict[str, Any]:
        return {"noise": self.noise, "snapshots": self.snapshots, "points": self.points}

    @property
    def name(self) -> str:
        return "-".join([self.folder.name, *(f"{key}{value:g}" for key, value in self.degradation.items() if value)])

    @property
    def tools(self) -> ModuleType:
        return flow_tools(self.flows)

    @cached_property
    def flow(self) -> dict[str, Any]:
        return self.tools.load(self.folder)

    @property
    def wall(self) -> Path | None:
        path = self.folder / "wall.vtp"
        return path if path.is_file() else None

    def packed(self, folder: Path, with_wall: bool) -> Path:
        """Made on first use, which alone needs VTK."""
        wall = self.wall if with_wall else None
        path = folder / f"{self.name}{'-wall' if wall else ''}.npz"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory() as scratch:
                self.tools.write(self.flow, Path(scratch), **self.degradation)
                options = ["--wall", str(wall)] if wall else []
                subprocess.run([*PRODUCT_COMMAND, "pack", f"{scratch}/dye.pvd", "-o", str(path), *options], check=True)
        return path
