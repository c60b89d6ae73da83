"""Every example, run at a small size and checked against the flow that made its input."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
from PIL import Image
from real_paraview import run_in_paraview
from scipy.interpolate import griddata

from hfm_vtk.frontends.paraview.install import plugin_path

EXAMPLES = Path(__file__).parent.parent / "examples"
STEPS = 400


def run(name, *arguments):
    return runpy.run_path(EXAMPLES / f"{name}.py")["main"](*arguments)


def error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("examples") / "hfm-examples"


@pytest.fixture(scope="module", autouse=True)
def truth(folder):
    return dict(zip((2, 3), run("sample_data", folder)))


def test_a_vtu_series_gives_flow_fields(folder, truth):
    run("vtu_series", folder, STEPS)
    assert error(pv.read(folder / "flow_010.vtu")["velocity"], truth[2].velocity[10]) < 0.25
    assert (folder / "report.png").exists()


def test_streamlines_and_vortex_surfaces_in_3d(folder, truth):
    model, vortices, streamlines = run("vortices_3d", folder, 2 * STEPS)
    assert error(model.predict(truth[3].points, 0.25)["velocity"], truth[3].velocity[5]) < 0.5
    assert vortices.area > 0.5
    assert vortices["pressure"].mean() < 0
    assert streamlines.n_lines > 60
    assert np.asarray(Image.open(folder / "vortices.png")).std() > 20


def test_camera_frames_give_the_flow_the_right_way_up(folder, truth):
    model = run("camera_frames", folder, STEPS)
    corner = model.region.bounds.mean(1) - truth[2].points.mean(0)
    assert error(model.predict(truth[2].points + corner, 0.5)["velocity"], truth[2].velocity[10]) < 0.3
    assert Image.open(folder / "frames.gif").n_frames == 11


@pytest.fixture(scope="module")
def filmed(folder):
    return run("sample_recordings", folder)


def test_a_phone_video_gives_its_faults_and_its_flow(folder, filmed):
    model = run("phone_video", folder, STEPS)
    assert all(word in model.summary() for word in ("flicker", "streaks", "marks"))
    assert error(model.predict(10 * filmed.points, 0.8)["velocity"], 10 * filmed.velocity[20]) < 0.4
    assert (folder / "phone-report.png").exists()


def test_an_angiogram_gives_the_wall_shear_stress(folder, filmed):
    _, stress = run("angiogram", folder, STEPS)
    assert stress == pytest.approx(0.14, rel=0.3)


def test_lift_and_drag_on_a_plate(folder):
    drag, lift = run("lift_and_drag", folder, 700)
    assert drag.mean() == pytest.approx(0.02, rel=0.25)
    assert abs(lift.mean()) < 0.01


def test_the_pvpython_script_traces_the_true_flow(folder, truth):
    script = "sys.argv = given['arguments']\nexec(open(sys.argv[0]).read())"
    run_in_paraview(folder.parent, script, arguments=[EXAMPLES / "in_pvpython.py", plugin_path(), str(STEPS)])
    lines = pv.read(folder / "streamlines.vtp")
    true = griddata(truth[2].points[:, :2], truth[2].velocity[10], lines.points[:, :2], method="nearest")
    assert lines.n_lines > 30
    assert error(lines["velocity"], true) < 0.25
