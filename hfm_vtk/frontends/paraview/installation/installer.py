"""Making a ParaView load the plugin at its start, checking that, and undoing it. Only the user's own files change."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ....core.atomic import replacing
from ....core.errors import InputError
from ..install import PYTHON_VARIABLE, config_folder, plugin_path
from .applications import Facts, ParaView, ask, last_line, probe
from .plugin_list import NAME, loads_plugin, with_plugin, without_plugin

# Python runs the import lines of a .pth file at its start. The test on the program's name spares other Pythons.
_MEND_NAME = "hfm_vtk_paraview.pth"
_MEND = (
    "# ParaView before 5.12 needs inspect.getargspec to load Python plugins. Undo with: hfm-vtk plugin --remove\n"
    "import os, sys; os.path.basename(sys.executable or '').startswith(('vtkpython', 'pv', 'paraview')) and "
    "exec('import inspect; vars(inspect).setdefault(\"getargspec\", inspect.getfullargspec)')\n"
)
# ParaView forgets to load a plugin after one start unless its file has the plugin's name. This file has.
_STARTER = """\
# Runs the hfm-vtk plugin, while it is installed. Undo with: hfm-vtk plugin --remove
from pathlib import Path

__file__ = {plugin!a}
if Path(__file__).exists():
    exec(compile(Path(__file__).read_bytes(), __file__, "exec"))
paraview_plugin_name = {name!a}
"""
_CHECK = """
from paraview import simple
answer = {}
try:
    simple.LoadPlugin(given["plugin"], ns=globals())
    HFMFit
    answer["loaded"] = True
    from hfm_vtk.frontends.paraview.install import training_python
    answer["python"] = str(training_python())
    dye = HFMSnapshotReader(FileNames=[given["dye"]])
    flow = HFMFit(Input=dye, Viscosity=0.01, Diffusivity=0.01, Steps=400, Device="cpu", ModelFile="flow.hfm")
    flow.UpdatePipeline()
    answer["fitted"] = "velocity" in flow.PointData.keys() and flow.PointData["velocity"].GetRange(-1)[1] > 0
except Exception as error:
    answer["error"] = str(error)
"""


def install(paraview: ParaView) -> list[str]:
    """Install the plugin, and say what was changed."""
    facts = _usable(paraview)
    path = _settings_file(facts)
    settings = with_plugin(_read(path), paraview.window, _starter())
    _write(_starter(), _starter_text())
    lines = [f"ParaView {facts.version} ({paraview.window}) now loads the plugin at its start.", f"  Settings: {path}"]
    if _loader_is_broken(facts):
        _write(facts.user_site / _MEND_NAME, _MEND)
        lines.append(f"  Mend for its loader of Python plugins: {facts.user_site / _MEND_NAME}")
    _write(path, settings)
    return lines


def remove_from_settings() -> list[str]:
    """Take the plugin off every list, those of ParaViews that are gone too."""
    lines = []
    for path in sorted((config_folder() / "ParaView").glob("ParaView*.ini")):
        settings = _read(path)
        if (rest := without_plugin(settings)) != settings:
            _write(path, rest)
            lines.append(f"Took the plugin out of {path}")
    return lines + _remove(_starter())


def remove_mend(paraview: ParaView) -> list[str]:
    return _remove(probe(paraview).user_site / _MEND_NAME) if paraview.pvpython else []


def check(paraview: ParaView) -> list[str]:
    """Say what works, or raise an error that says what to mend."""
    facts = _usable(paraview)
    name = f"ParaView {facts.version} ({paraview.window})"
    if not loads_plugin(_read(_settings_file(facts)), paraview.window, _starter()):
        raise InputError(f"{name} does not load the plugin at its start. Close ParaView, then run hfm-vtk plugin.")
    if _read(_starter()) != _starter_text():
        raise InputError(f"{name} is set to load another installation of the plugin. Run hfm-vtk plugin.")
    answer = _try_a_fit(paraview)
    if "loaded" not in answer:
        cause = last_line(answer["printed"] or answer["error"])
        raise InputError(f"{name} cannot load the plugin: {cause}. Run hfm-vtk plugin again.")
    if "error" in answer:
        raise InputError(f"{name} loads the plugin but cannot fit. {answer['error']}")
    if not answer["fitted"]:
        raise InputError(
            f"{name} loads the plugin, but a trial fit with {answer['python']} failed. Install hfm-vtk in that Python "
            f"again, or set {PYTHON_VARIABLE} to another. ParaView said: {last_line(answer['printed'])}."
        )
    return [f"{name} loads the plugin at its start, and made a trial fit with {answer['python']}."]


def _try_a_fit(paraview: ParaView) -> dict[str, Any]:
    from ....data.snapshots import Snapshots
    from ....files.packed import write_packed
    from ....synthetic.spectral import solve_flow

    flow = solve_flow(viscosity=0.01, diffusivity=0.01, size=64, window=0.4, duration=0.5, snapshots=11)
    with tempfile.TemporaryDirectory() as folder:
        write_packed(dye := Path(folder, "dye.npz"), Snapshots.from_arrays(flow.times, flow.points, flow.concentration))
        return ask(paraview, _CHECK, plugin=str(_starter()), dye=str(dye))


def _usable(paraview: ParaView) -> Facts:
    facts = probe(paraview)
    if facts.python < (3, 9):
        raise InputError(f"ParaView {facts.version} has a Python older than 3.9. Use ParaView 5.11 or newer.")
    if _loader_is_broken(facts) and not facts.reads_user_site:
        raise InputError(
            f"ParaView {facts.version} loads Python plugins only with a mend in {facts.user_site}, which it does not "
            "read. Unset PYTHONNOUSERSITE, or use ParaView 5.12 or newer."
        )
    return facts


def _loader_is_broken(facts: Facts) -> bool:
    return facts.release < (5, 12) and facts.python >= (3, 11)


def _starter() -> Path:
    return config_folder() / "hfm-vtk" / f"{NAME}.py"


def _starter_text() -> str:
    return _STARTER.format(plugin=str(plugin_path()), name=NAME)


def _settings_file(facts: Facts) -> Path:
    # A release candidate or a nightly build uses the file of its three numbers.
    version = ".".join(re.findall(r"\d+", facts.version)[:3]) if facts.release < (6, 0) else ""
    return config_folder() / "ParaView" / f"ParaView{version}.ini"


def _read(path: Path) -> str:
    return path.read_bytes().decode("utf-8", "surrogateescape") if path.exists() else ""


def _write(path: Path, text: str) -> None:
    path = path.resolve()  # People link their settings to a folder of dotfiles.
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode("utf-8", "surrogateescape"))
        if path.exists():
            shutil.copymode(path, scratch)


def _remove(path: Path) -> list[str]:
    if not path.exists():
        return []
    path.unlink()
    return [f"Removed {path}"]
