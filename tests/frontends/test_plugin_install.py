"""Installing the plugin, always in a home folder of the test's own."""

import os
import shutil
import sys
import time
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from cli_runs import Shell
from hypothesis import given, settings
from hypothesis import strategies as st
from real_paraview import program
from real_window import running, virtual_screen

from hfm_vtk import InputError
from hfm_vtk.frontends.paraview import install
from hfm_vtk.frontends.paraview.installation.applications import find_paraviews
from hfm_vtk.frontends.paraview.installation.plugin_list import loads_plugin, with_plugin, without_plugin

WINDOW, PLUGIN = PurePosixPath("/usr/bin/paraview"), PurePosixPath("/home/a/HiddenFluidMechanics.py")
OTHER = r"  <Plugin name=\"Mine\" filename=\"/a/mine.py\" auto_load=\"1\" />\n"
LIST = rf'Local%3A\usr\bin\paraview="<?xml version=\"1.0\" ?>\n<Plugins>\n{OTHER}</Plugins>\n"'
GENERAL = '[General]\nLayout="@ByteArray(\\0\\xff;=)"\n; Zoë\n'
SETTINGS = [
    "",
    GENERAL,
    f"{GENERAL}\n[PluginsList]\n{LIST}\n\n[Last]\na=1\n",
    f"{GENERAL}\n[PluginsList]\n{LIST.replace('usr', 'opt')}\n".replace("\n", "\r\n"),
]
# It disconnects as closing the window does, which is when ParaView writes its list of plugins back.
IN_WINDOW = """
from pathlib import Path
from paraview import simple
Path("found.part").write_text(str(hasattr(simple, "HFMFit")))
Path("found.part").replace("found")
simple.Disconnect()
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "Zoë Łb").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("OMPI_MCA_ess_singleton_isolated", "1")
    for name in [name for name in os.environ if name.startswith(("XDG_", "PYTHON", "PV_", "HFM_VTK_PYTHON"))]:
        monkeypatch.delenv(name)
    return home


@pytest.fixture
def shell(home, tmp_path, monkeypatch, capfd):
    return Shell(tmp_path, monkeypatch, capfd)


def programs(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch(0o755)
    return [root / name for name in names]


@pytest.mark.parametrize("before", SETTINGS)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(folder=st.text("aB1 é李Ł,;=%>'[", min_size=1))
def test_settings_gain_one_entry_and_lose_it_again(before, folder):
    plugin = PurePosixPath("/", folder, PLUGIN.name)
    after = with_plugin(before, WINDOW, plugin)
    assert loads_plugin(after, WINDOW, plugin)
    assert not loads_plugin(before, WINDOW, plugin)
    assert not loads_plugin(after, WINDOW, PLUGIN)
    assert with_plugin(after, WINDOW, plugin) == after
    assert without_plugin(after) == before


def test_an_entry_made_by_hand_is_replaced():
    by_hand = SETTINGS[2].replace(OTHER, OTHER + OTHER.replace("mine.py", "hfm_vtk_plugin.py"))
    assert with_plugin(by_hand, WINDOW, PLUGIN) == with_plugin(SETTINGS[2], WINDOW, PLUGIN)


def test_a_windows_path_is_escaped_as_qt_does():
    added = with_plugin("", PureWindowsPath(r"C:\Program Files\ParaView 6.0.0\bin\paraview.exe"), PLUGIN)
    assert r"Local%3AC%3A\Program%20Files\ParaView%206.0.0\bin\paraview.exe=" in added


def test_a_path_that_would_ruin_paraviews_list_is_refused():
    with pytest.raises(InputError, match="PV_PLUGIN_PATH"):
        with_plugin("", WINDOW, PurePosixPath("/R&D") / PLUGIN.name)


@pytest.mark.parametrize(
    "names",
    [
        ["ParaView-5.13.1-MPI-Linux/bin/" + name for name in ("paraview-real", "pvpython", "paraview")],
        ["Applications/ParaView-6.0.0.app/Contents/" + name for name in ("MacOS/paraview", "bin/pvpython")],
        ["Program Files/ParaView 5.12.0/bin/" + name for name in ("paraview.exe", "pvpython.exe")],
        ["envs/view/bin/" + name for name in ("paraview", "pvpython")],
    ],
)
def test_paraview_is_found_in_each_systems_layout(home, monkeypatch, names):
    window, pvpython, *_ = programs(home, *names)
    monkeypatch.setenv("PROGRAMFILES", str(home / "Program Files"))
    (home / ".conda").mkdir()
    (home / ".conda" / "environments.txt").write_text(f"{home / 'envs/view'}\n", encoding="utf-8")
    assert [found.pvpython.resolve() for found in find_paraviews() if found.window == window] == [pvpython]
    assert [found.window for found in find_paraviews(pvpython)] == [window]


def test_a_paraview_that_cannot_serve_is_explained(shell, home):
    assert "no ParaView at" in shell.refusal_of("plugin --paraview", home)
    programs(home, "bin/paraview")
    assert "python3-paraview" in shell.refusal_of("plugin --paraview", home)


@pytest.mark.parametrize(
    ("site", "mark", "python"),
    [("lib/python3.12", "pyvenv.cfg", "bin/python"), ("Lib", "conda-meta/history", "python.exe")],
)
def test_a_wheel_trains_with_its_environment(home, monkeypatch, site, mark, python):
    monkeypatch.setattr(install, "PACKAGE", home / site / "site-packages" / "hfm_vtk")
    with pytest.raises(InputError, match="Run hfm-vtk plugin"):
        install.training_python()
    assert programs(home, mark, python)[1] == install.training_python()


@pytest.mark.parametrize("writable", [True, False])
def test_a_checkout_trains_with_the_python_that_was_remembered(shell, home, monkeypatch, writable):
    monkeypatch.setattr(install, "PACKAGE", home / "checkout" / "hfm_vtk")
    if not writable:
        (home / "checkout").touch()
    shell.output_of("plugin --path")
    assert install.training_python() == Path(sys.executable)
    monkeypatch.setenv("HFM_VTK_PYTHON", str(chosen := programs(home, "python")[0]))
    assert install.training_python() == chosen


def found_in_the_window(folder, ini):
    (folder / "found").unlink(missing_ok=True)
    (folder / "start.py").write_text(IN_WINDOW)
    command, deadline = [program("paraview"), "--script=start.py"], time.monotonic() + 120
    with virtual_screen() as display, running(command, cwd=folder, env={**os.environ, "DISPLAY": display}) as window:
        while not ((folder / "found").exists() and "linked-in" in ini.read_text(encoding="utf-8")):
            assert window.poll() is None, "ParaView has stopped"
            assert time.monotonic() < deadline, "ParaView has not written the list back"
            time.sleep(0.2)
    return (folder / "found").read_text() == "True"


def test_the_real_paraview_loads_it_at_every_start_until_it_is_removed(shell, home, tmp_path, monkeypatch):
    program("pvpython")
    chosen = "--paraview", program("paraview")
    assert "then run hfm-vtk plugin" in shell.run("plugin --check", *chosen)[2]
    shell.output_of("plugin", *chosen)
    (ini,) = (home / ".config" / "ParaView").glob("*.ini")
    assert found_in_the_window(tmp_path, ini)
    assert found_in_the_window(tmp_path, ini)

    assert "made a trial fit" in shell.output_of("plugin --check", *chosen)
    monkeypatch.setenv("HFM_VTK_PYTHON", shutil.which("false"))
    assert "trial fit with" in (refusal := shell.run("plugin --check", *chosen))[2]
    assert refusal[0] == 1

    shell.output_of("plugin --remove", *chosen)
    assert "HiddenFluid" not in ini.read_text(encoding="utf-8")
    assert "linked-in" in ini.read_text(encoding="utf-8")
    assert not [*home.rglob("*.py"), *home.rglob("*.pth")]
