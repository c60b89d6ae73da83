"""A new user's way through the real window."""

import time
from pathlib import Path

import numpy as np
import pytest
from dye_series import dye_image, known_flow, velocity_error
from real_window import APPLY, adding_filter, opening, paraview_window, typing

import hfm_vtk


def trainers(folder):
    """The processes that name a scratch folder of this window."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] if bytes(folder / "scratch" / "hfm-vtk-") in file.read_bytes() else []
        except OSError:  # It has just ended.
            continue
    return found


def has_status(words):
    return lambda state: words in state["status"]


def test_from_dye_to_flow_in_the_window(tmp_path):
    for step in range(21):
        dye_image(step).save(tmp_path / f"dye_{step:02}.vti")
    events = [*opening(tmp_path / "dye_..vti"), *APPLY, *adding_filter("HFMFit")]
    events += [*typing(TimeStep=0.05, Viscosity=0.01, Diffusivity=0.01, Seconds=3000), *APPLY]
    with paraview_window(tmp_path, events) as window:
        # The view follows the fit, and Stop keeps it.
        early = window.wait_for(lambda state: "misfit" in state["status"] and state["colours"] == ["velocity"])
        assert early["status"].startswith("Fitting")
        assert early["times"] == pytest.approx(known_flow().times)
        window.wait_for(lambda state: state["velocity"] != early["velocity"])
        window.run("fit.SMProxy.InvokeCommand('Stop')")
        stopped = window.wait_for(has_status("Stopped:"))
        (kept,) = (tmp_path / "cache" / "hfm-vtk").glob("*.hfm")
        expected = hfm_vtk.load(kept, anyway=True).predict(known_flow().points, 0)["velocity"]
        np.testing.assert_allclose(stopped["velocity"], expected, atol=1e-4)
        assert not trainers(tmp_path)

        window.run("fit.SMProxy.InvokeCommand('Resume')")
        steps = hfm_vtk.load(kept).record["steps"]
        window.wait_for(lambda state: state["velocity"] != stopped["velocity"])
        assert hfm_vtk.load(*tmp_path.glob("scratch/*/*.checkpoint")).record["steps"] > steps

        # Another setting: the old flow goes at once, and the right one comes.
        window.run("fit.Seconds = 0; fit.Steps = 500; fit.Anyway = 1; view.ViewTime = 0.5; Render()")
        assert np.isnan(window.wait_for(has_status("starting"))["velocity"]).all()
        assert len(trainers(tmp_path)) == 1
        speed = np.linalg.norm(window.wait_for(has_status("Fitted"))["velocity"], axis=1).max()
        done = window.wait_for(lambda state: state["scales"] == [pytest.approx(speed, rel=0.01)])
        assert velocity_error(done["velocity"], 10) < 0.15
        red, _, blue = np.asarray(window.screenshot().convert("RGB"), int).T
        assert (red - blue > 60).sum() > 2000  # The fast parts are drawn.
        assert "Reynolds" in window.messages()
        assert window.messages().count("HFM Fit: Fitting") == 3

        # A second try that is stopped early does not replace it.
        window.run("fit.SMProxy.InvokeCommand('FitAgain')")
        window.wait_for(has_status("Fitting"))
        window.run("fit.SMProxy.InvokeCommand('Stop')")
        window.wait_for(lambda state: "Fitting" not in state["status"])
        window.run("fit.Fields = ['velocity']; fit.Density = 1000; Render()")
        assert window.wait_for(has_status("Fitted"))["velocity"] == done["velocity"]
        window.run("fit.ModelFile = 'flow.hfm'; Render()")
        window.wait_for(lambda _: (tmp_path / "flow.hfm").exists())
        assert window.messages().count("HFM Fit: Fitting") == 4  # A new fit would give the same velocity.

        # Even a crash leaves nothing behind.
        window.run("fit.SMProxy.InvokeCommand('Resume')")
        window.wait_for(has_status("Fitting"))
        assert trainers(tmp_path)
        window.process.kill()
        deadline = time.monotonic() + 60
        while trainers(tmp_path) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not trainers(tmp_path)
        assert not list((tmp_path / "scratch").glob("hfm-vtk-*"))
        assert "Traceback" not in window.messages()
