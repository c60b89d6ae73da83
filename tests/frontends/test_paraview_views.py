"""Views and camera frames on their way from the reader through HFM Fit, in a real pvpython."""

from dataclasses import replace

import numpy as np
import pytest
import seen_through as seen
import tifffile
from real_paraview import run_in_paraview, sections

import hfm_vtk
from hfm_vtk.frontends.paraview.install import plugin_path

SCRIPT = """
import glob, shutil, time
LoadPlugin(given["plugin"], ns=globals())

def watched_fit(source):
    fit = HFMFit(Input=source, Viscosity=0.01, Diffusivity=0.004, Steps=20)
    fit.GetClientSideObject().GetNeedsUpdate()  # As a window does, so that the fit runs in the background.
    return fit

def keep_what_the_trainer_gets(source, name):
    source.UpdatePipeline()
    before, fit = set(glob.glob("scratch/*/snapshots.npz")), watched_fit(source)
    fit.UpdatePipeline()
    shutil.copy(*set(glob.glob("scratch/*/snapshots.npz")) - before, name)
    Delete(fit)

def keep_in_the_cache(source, name):
    fit = watched_fit(source)
    fit.UpdatePipeline()
    fit.GetClientSideObject()._keeper.store.keep(sys.modules["hfm_vtk"].load(name), set(), None)
    Delete(fit)

def pictures(key, source, time):
    source.UpdatePipeline(time)
    images = list(blocks(source.GetClientSideObject().GetOutputDataObject(0)))
    reports[key] = [vtk_to_numpy(image.GetCellData().GetScalars()).tolist() for image in images]

section("views")
views = HFMSnapshotReader(FileNames=["views.json"], TimeStep=0.05, Region="-1,1,-1,1,-1,1")
keep_what_the_trainer_gets(views, "views.npz")
keep_in_the_cache(views, "ready.hfm")
fit = watched_fit(views)
pictures("of the fit", HFMViews(Input=fit), 0.2)

section("stopped")
fit.SMProxy.InvokeCommand("FitAgain")
fit.SMProxy.MarkModified(fit.SMProxy)
fit.UpdatePipeline(0.2)
fit.SMProxy.InvokeCommand("Stop")
while not fit.GetClientSideObject().GetNeedsUpdate():
    time.sleep(0.05)
section("new file")
fit.ModelFile = "views.hfm"
fit.UpdatePipeline(0.2)
pictures("of the file", HFMViews(Input=OpenDataFile("views.hfm")), 0.2)

section("filtered")
report("filtered", watched_fit(ExtractSubset(Input=views)), 0.2)
section("second input")
report("second input", watched_fit(GroupDatasets(Input=[Wavelet(), views])), 0.2)
section("no model")
HFMViews(Input=views).UpdatePipeline()

section("frames")
frames = HFMSnapshotReader(FileNames=["0.tif"], TimeStep=0.05, PixelSize=0.1)
keep_what_the_trainer_gets(frames, "direct.npz")
keep_what_the_trainer_gets(ExtractSubset(Input=frames, VOI=[2, 30, 0, 35, 0, 0]), "subset.npz")
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory, model_3d):
    folder = tmp_path_factory.mktemp("views")
    path = seen.write_views(folder, [seen.camera(0), seen.camera(1.5, 6)])
    views = hfm_vtk.read(path, dt=seen.DT, region=seen.BOUNDS).views
    replace(model_3d, views=tuple(view.at_steps([0, 3, 11]) for view in views)).save(folder / "ready.hfm")
    reports, printed = run_in_paraview(folder, SCRIPT, plugin=plugin_path())
    assert "Traceback" not in printed, printed
    return reports, sections(printed), folder


def test_the_views_themselves_are_fitted_and_shown(session):
    reports, printed, folder = session
    assert "ERR" not in printed["views"]
    assert len(hfm_vtk.read(folder / "views.npz").views) == 2
    model = hfm_vtk.load(folder / "views.hfm")
    view = model.views[0]
    column, row = view.pixels.astype(int).transpose(2, 0, 1)
    # The fit has every frame, and the file only a few.
    for key, step in ("of the fit", 4), ("of the file", 3):
        recorded, fitted = (np.reshape(own, (len(row), -1))[::-1] for own in reports[key][:2])
        np.testing.assert_allclose(recorded, tifffile.imread(folder / "0.tif")[step, row, column], atol=1e-3)
        np.testing.assert_allclose(fitted, model.project(0, step * seen.DT), atol=1e-4)
    assert "Apply this filter to HFM Fit" in printed["no model"]


@pytest.mark.parametrize("case", ["filtered", "second input"])
def test_a_filtered_tomography_is_not_fitted(session, case):
    reports, printed, _ = session
    assert "directly to the reader" in printed[case]
    assert not any(block["arrays"] for block in reports[case]["blocks"])


def test_a_fit_outlives_a_fit_again_that_never_began(session):
    assert "Stopped before the training began" in session[1]["stopped"]
    assert "Fitting" not in session[1]["new file"]
    assert "The model is" in session[1]["new file"]


@pytest.mark.parametrize("name", ["direct.npz", "subset.npz"])
def test_frames_reach_the_trainer_as_a_cameras(session, name):
    handed, read = hfm_vtk.read(session[2] / name), hfm_vtk.read(session[2] / "0.tif", dt=0.05, pixel_size=0.1)
    assert handed.from_camera
    assert handed.black_level == read.black_level is not None
