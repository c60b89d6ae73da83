"""Every example, run at a small size and checked against the flow that made its input."""

import runpy
from functools import partial
from pathlib import Path
from unittest.mock import create_autospec, patch

import numpy as np
import pytest
import pyvista as pv
from PIL import Image
from real_paraview import run_in_paraview
from scipy.interpolate import griddata

import hfm_vtk
from hfm_vtk.frontends.paraview.install import plugin_path
from hfm_vtk.training.camera.cleaning import cleaned

EXAMPLES = Path(__file__).parent.parent / "examples"
STEPS = 400


def run(name, *arguments):
    """So short a fit may fail its checks."""
    with patch.object(hfm_vtk, "fit", partial(hfm_vtk.fit, anyway=True)):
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
def recordings(folder):
    run("sample_recordings", folder)
    return folder


def skip_calls(monkeypatch, *names):
    """They take long and have their own tests. Their arguments are still checked."""
    for name in names:
        monkeypatch.setattr(hfm_vtk, name, create_autospec(getattr(hfm_vtk, name)))


def test_a_phone_videos_faults_are_found(recordings, monkeypatch):
    skip_calls(monkeypatch, "fit", "plot", "report")
    run("phone_video", recordings)
    with np.errstate(all="ignore"):
        snapshots, found, _ = cleaned(hfm_vtk.fit.call_args.args[0])
    assert all(word in "; ".join(found) for word in ("flicker", "streaks", "2 fixed marks"))
    assert np.ptp(snapshots.region.bounds[0]) == pytest.approx(10 * np.pi, rel=0.03)


def test_an_angiograms_views_show_the_vessels_contrast(recordings, monkeypatch):
    skip_calls(monkeypatch, "plot")
    model, stress = run("angiogram", recordings, 20)
    assert stress > 0
    contrast = runpy.run_path(EXAMPLES / "sample_recordings.py")["contrast"]
    for view in model.views:
        chords = view.chords(model.region)
        sums = contrast(chords.points(20), view.times[2]).mean(1) * chords.lengths
        assert error(view.frames[2].ravel(), 0.1 * sums) < 0.1


def test_lift_and_drag_on_a_plate(folder):
    drag, lift = run("lift_and_drag", folder, 700)
    assert drag.mean() == pytest.approx(0.02, rel=0.25)
    assert abs(lift.mean()) < 0.01


def test_the_pvpython_script_traces_the_true_flow(folder, truth):
    script = "sys.argv = given['arguments']\nexec(open(sys.argv[0]).read().replace('Steps=', 'Anyway=1, Steps='))"
    run_in_paraview(folder.parent, script, arguments=[EXAMPLES / "in_pvpython.py", plugin_path(), str(STEPS)])
    lines = pv.read(folder / "streamlines.vtp")
    true = griddata(truth[2].points[:, :2], truth[2].velocity[10], lines.points[:, :2], method="nearest")
    assert lines.n_lines > 30
    assert error(lines["velocity"], true) < 0.25
