"""Where the plugin is, and which Python it came with. ParaView imports this too."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from ...core.atomic import replacing
from ...core.errors import InputError

PACKAGE = Path(__file__).resolve().parents[2]
PLUGIN = Path("paraview_plugin", "hfm_vtk_plugin.py")
PYTHON_VARIABLE = "HFM_VTK_PYTHON"


def plugin_path() -> Path:
    """The file that ParaView loads: inside the package in a wheel, and beside it in a checkout."""
    return PACKAGE / PLUGIN if (PACKAGE / PLUGIN).is_file() else PACKAGE.parent / PLUGIN


def config_folder() -> Path:
    """Where programs keep the user's settings, by ParaView's rule: macOS too has them in ~/.config."""
    chosen = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME")
    return Path(chosen) if chosen else Path.home() / ".config"


def training_python() -> Path:
    """The Python that has PyTorch and this package. Links stay unresolved, or it would leave its environment."""
    if chosen := os.environ.get(PYTHON_VARIABLE):
        if not _runnable(python := Path(chosen).expanduser().absolute()):
            raise InputError(f"{PYTHON_VARIABLE} is {chosen}, which is no program. Set it to a Python's full path.")
        return python
    recorded = [Path(os.fsdecode(record.read_bytes())) for record in _records() if record.is_file()]
    for python in (*_surrounding_pythons(), *recorded, *_pythons_of(PACKAGE.parent / ".venv")):
        if _runnable(python):
            return python
    raise InputError(
        "Cannot find the Python that hfm-vtk is installed in. Run hfm-vtk plugin in a terminal, "
        f"or set {PYTHON_VARIABLE} to that Python."
    )


def remember_python() -> None:
    """Record the running Python for `training_python`, unless the package's place already tells it."""
    if any(map(_runnable, _surrounding_pythons())):
        return
    for record in _records():
        # Where nothing can be written the plugin still shows models, and a fit says what to set.
        with suppress(OSError, InputError):
            record.parent.mkdir(parents=True, exist_ok=True)
            with replacing(record) as scratch:
                scratch.write_bytes(os.fsencode(sys.executable))
            return


def _records() -> list[Path]:
    """Beside the plugin, which serves every user; for a read-only installation, among the user's settings."""
    name = f"python-{zlib.crc32(os.fsencode(PACKAGE)):08x}.txt"
    return [plugin_path().with_name("python.txt"), config_folder() / "hfm-vtk" / name]


def _surrounding_pythons() -> list[Path]:
    """The Python of the virtual or conda environment whose site-packages holds the package."""
    if PACKAGE.parent.name != "site-packages":
        return []
    prefixes = list(PACKAGE.parents)[2:4]  # Lib/site-packages on Windows, and lib/python3.X/site-packages elsewhere.
    marked = [prefix for prefix in prefixes if (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists()]
    return [python for prefix in marked for python in _pythons_of(prefix)]


def _pythons_of(prefix: Path) -> list[Path]:
    return [prefix / "bin" / "python", prefix / "Scripts" / "python.exe", prefix / "python.exe"]


def _runnable(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()
