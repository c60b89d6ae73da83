"""The program as a whole, and the commands that read snapshots."""

import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
from cli_runs import FLUID, Shell, save_dye, unit_square

import hfm_vtk

# A test that let such a fit start would not end.
ENDLESS = f"{FLUID} --steps 1000000000"


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    save_dye()
    return shell


def test_python_m_is_the_same_program():
    printed = subprocess.check_output([sys.executable, "-m", "hfm_vtk", "--version"], text=True)
    assert printed == f"hfm-vtk, version {version('hfm-vtk')}\n"


@pytest.mark.parametrize("line", ["", "--help", "convert --help", "fit -h"])
def test_the_help_says_that_the_viscosity_is_kinematic(shell, line):
    words = " ".join(shell.output_of(line).lower().split())
    assert "kinematic" in words
    assert "units" in words


def test_convert_writes_the_models_flow_on_the_inputs_mesh_and_times(shell):
    shell.output_of(f"convert dye.pvd -o flow.pvd {FLUID} --steps 3 --anyway --fields velocity,vorticity")
    reader = pv.get_reader("flow.pvd")
    assert reader.time_values == [2.0, 2.1, 2.2]
    reader.set_active_time_value(2.1)
    (flow,) = reader.read()
    np.testing.assert_array_equal(flow.points, unit_square().points)
    assert set(flow.point_data) - {"dye"} == {"velocity", "vorticity"}
    np.testing.assert_allclose(
        flow["velocity"], hfm_vtk.load("flow.hfm", anyway=True).predict(flow.points, 2.1)["velocity"], 1e-5
    )


def test_convert_keeps_the_model_when_a_later_mesh_cannot_be_written(shell):
    image = pv.ImageData(dimensions=(9, 9, 1), spacing=[1 / 8] * 3)
    image["dye"] = pv.read("dye_0000.vtu")["dye"]
    image.save("first.vti")
    Path("dye.pvd").write_text(Path("dye.pvd").read_text().replace("dye_0000.vtu", "first.vti"))
    status, _, err = shell.run(f"convert dye.pvd -o flow.vti {FLUID} --steps 3 --anyway")
    assert status == 1
    assert "evenly spaced grid" in err
    assert [path.name for path in Path().glob("*flow*")] == ["flow.hfm"]
    assert hfm_vtk.load("flow.hfm").viscosity == 0.01


def test_a_glob_gives_the_same_whether_or_not_the_shell_expands_it(shell):
    quoted = json.loads(shell.output_of("info dye_*.vtu --dt 0.5 --t0 1 --json"))
    assert json.loads(shell.output_of("info --dt 0.5 --t0 1 --json", *sorted(Path().glob("*.vtu")))) == quoted
    assert (quoted["snapshots"], quoted["samples"], quoted["time_range"]) == (3, 243, [1, 2])


def test_expanded_names_are_put_in_the_order_of_their_numbers(shell):
    for step, number in enumerate([2, 10, 11]):
        Path(f"dye_{step:04d}.vtu").rename(f"c{number}.vtu")
    shell.output_of("pack c10.vtu c11.vtu c2.vtu --dt 1 -o cloud.npz")
    np.testing.assert_allclose(hfm_vtk.read("cloud.npz")[0].concentration, pv.read("c2.vtu")["dye"], atol=1e-6)


def test_info_shows_data_in_words(shell):
    rows = [" ".join(row.split()) for row in shell.output_of("info dye.pvd").splitlines()]
    assert {"array dye", "time range 2 to 2.2", "bounds x 0 to 1, y 0 to 1, z 0 to 0"} <= set(rows)


@pytest.mark.parametrize("name", ["flow.hfm", "flow", "flow.npz"])
def test_info_knows_a_model_under_any_name(shell, model_2d, name):
    model_2d.save(name)
    assert json.loads(shell.output_of("info --json", name))["viscosity"] == model_2d.viscosity
    assert shell.output_of("info", name).strip() == model_2d.summary().strip()


def test_a_packed_file_is_fitted_without_vtk(shell):
    shell.output_of("pack dye.pvd -o cloud.npz")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["vtk", "vtkmodules", "pyvista", "meshio", "matplotlib"]))
from hfm_vtk.frontends.cli import main
for line in ["fit cloud.npz -o m.hfm {FLUID} --steps 3 --anyway", "info cloud.npz", "info m.hfm"]:
    assert main(line.split()) == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    np.testing.assert_array_equal(hfm_vtk.load("m.hfm").times, [2.0, 2.1, 2.2])


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("covert dye.pvd", "covert"),
        (f"convert dye.pvd {ENDLESS}", "--output"),
        (f"convert dye.pvd -o flow.pvd {ENDLESS} --viscosity thick", "--viscosity"),
        (f"convert dye.pvd -o flow.pvd {ENDLESS} --viscosity -1", "--viscosity"),
        (f"convert dye.pvd -o flow.pvd {ENDLESS} --fields speed", "speed"),
        (f"convert dye.pvd -o flow.pvd {ENDLESS} --fields ,", "--fields"),
        (f"convert dye.pvd -o flow.pvd {ENDLESS} --array smoke", "smoke"),
        (f"convert lost.pvd -o flow.pvd {ENDLESS}", "lost.pvd"),
        (f"convert dye.pvd -o flow.docx {ENDLESS}", "flow.docx"),
        (f"convert dye.pvd -o flow.vti {ENDLESS}", "flow.vti"),
        (f"convert dye.pvd -o nowhere/flow.pvd {ENDLESS}", "nowhere"),
        (f"convert dye.pvd -o folder.pvd {ENDLESS}", "folder.hfm"),
        (f"fit dye.pvd -o nowhere/flow.hfm {ENDLESS}", "nowhere"),
        (f"fit dye.pvd -o folder.hfm {ENDLESS}", "folder.hfm"),
        ("pack dye.pvd -o cloud.vtu", "cloud.vtu"),
        ("info lost.hfm", "lost.hfm"),
        ("info " + "long" * 100, "long"),
        ("demo --steps 0", "--steps"),
        ("demo dye.pvd", "dye.pvd"),
        ("demo dye.pvd/below", "dye.pvd"),
    ],
)
def test_bad_input_is_one_line_before_any_fit(shell, line, named):
    Path("folder.hfm").mkdir()
    assert named in shell.refusal_of(line)


@pytest.mark.parametrize(
    "line",
    [
        f"convert dye.pvd -o dye.pvd {ENDLESS}",
        f"convert dye.pvd -o dye.vtu {ENDLESS}",
        f"convert dye.pvd -o link.pvd {ENDLESS}",
        f"convert link.pvd -o dye.pvd {ENDLESS}",
        f"convert dye.pvd -o piece.pvd {ENDLESS}",
        f"convert cloud.npz -o cloud.npz {ENDLESS}",
        f"fit dye.pvd -o dye_0001.vtu {ENDLESS}",
        f"fit dye.pvd -o piece.hfm {ENDLESS}",
        "pack cloud.npz -o ./cloud.npz",
    ],
)
def test_no_command_overwrites_its_input(shell, line):
    shell.output_of("pack dye.pvd -o cloud.npz")
    Path("link.pvd").symlink_to("dye.pvd")
    Path("piece.hfm").symlink_to("dye_0001.vtu")
    assert re.search("overwrite the input|is an input", shell.refusal_of(line))
