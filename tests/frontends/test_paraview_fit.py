"""The HFMFit filter in a real pvpython, and under pvbatch with two ranks."""

import numpy as np
import pytest
import pyvista as pv
from dye_series import dye_image, known_flow, velocity_error, write_dye
from real_paraview import run_in_paraview, sections

import hfm_vtk
from hfm_vtk.frontends.paraview.install import plugin_path

START = """
import glob, shutil
LoadPlugin(given["plugin"], ns=globals())

def fit_on(source, **settings):
    return HFMFit(Input=source, **{"Viscosity": 0.01, "Diffusivity": 0.01, "Steps": 20, "Anyway": 1, **settings})

def clipped():
    clip = Clip(Input=PVDReader(FileName="cells.pvd"), ClipType="Plane", Crinkleclip=1)
    clip.ClipType.Origin = [2, 0, 0]
    return Calculator(Input=clip, AttributeType="Cell Data", ResultArrayName="twice", Function="2 * dye")

def fit_on_clipped(**settings):
    wall = Line(Point1=[0, 0, 0], Point2=[3, 0, 0])
    return fit_on(clipped(), Wall=wall, Array=["CELLS", "twice"], **settings)
"""
SERIAL = """
section("first")
dye = PVDReader(FileName="dye.pvd")
fit = fit_on(dye, Steps=500)
report("first", fit, 0.5)

section("unchanged")
report("later", fit, 0.75)
fit.Fields = ["velocity", "pressure"]
fit.Density = 1000
dye.SMProxy.GetClientSideObject().Modified()
dye.SMProxy.MarkModified(dye.SMProxy)
report("applied again", fit, 0.5)
SaveState("state.pvsm")
LoadState("state.pvsm")
report("state", [source for source in GetSources().values() if source.GetXMLName() == "HFMFit"][-1], 0.5)
fit.ModelFile = "named"
fit.UpdatePipeline(0.5)

section("physics")
physics = fit_on(dye, Gravity=[0, -2, 0], Drag=-1, ShearThinning="blood", ModelFile="physics.hfm")
physics.UpdatePipeline(0.5)
swirl = Calculator(Input=dye, ResultArrayName="piv", Function="dye * iHat + coordsX * jHat")
fit_on(swirl, VelocityArray="piv", Diffusivity=-1, ModelFile="piv.hfm").UpdatePipeline(0.5)

section("wrong setting")
fit.Viscosity = -3
report("wrong setting", fit, 0.5)
fit.UpdatePipeline(0.75)

section("clipped")
fit = fit_on_clipped(ModelFile="clipped.hfm")
report("clipped", fit, 0.5)
choices = fit.GetProperty("Array").FindDomain("vtkSMArrayListDomain")
reports["arrays"] = [choices.GetString(k) for k in range(choices.GetNumberOfStrings())]
shutil.copy("clipped.hfm", "serial.hfm")

section("other data")
fit.Input.Function = "3 * dye"
report("other data", fit, 0.5)

section("no time step")
files = XMLImageDataReader(FileName=[f"bare_{step}.vti" for step in range(21)])
fit = fit_on(files, ModelFile="clipped.hfm")
report("no time step", fit, 3)

section("time step")
fit.TimeStep = 0.05
report("time step", fit, 0.5)

section("deleted")
watched = fit_on(dye, Steps=10**6)
watched.GetClientSideObject().GetNeedsUpdate()  # As a window does, so that the fit runs in the background.
watched.UpdatePipeline(0.5)
reports["scratch folders"] = [len(glob.glob("scratch/hfm-vtk-*"))]
Delete(watched)
del watched
reports["scratch folders"].append(len(glob.glob("scratch/hfm-vtk-*")))

for name, source, settings in [
    ("other model", dye, {"ModelFile": "precious.hfm"}),
    ("other file", dye, {"ModelFile": "dye.pvd"}),
    ("no folder", dye, {"ModelFile": "nowhere/flow.hfm"}),
    ("static", Wavelet(), {}),
    ("which array", PVDReader(FileName="unusual.pvd"), {}),
    ("failed", dye, {"Anyway": 0, "Steps": 2}),
    ("no device", dye, {"Device": "cuda:99"}),
]:
    section(name)
    report(name, fit_on(source, **settings), 0.5)
"""
PARALLEL = """
section("fit")
report("clipped", fit_on_clipped(ModelFile="parallel.hfm"), 0.5)
section("split")
split = RedistributeDataSet(Input=PVDReader(FileName="cells.pvd"))
report("split", fit_on(split, ModelFile="split.hfm"), 0.5)
section("found")
report("first", fit_on(PVDReader(FileName="dye.pvd"), Steps=500), 0.5)
flow = HFMFlow(Input=split, ModelFile="named.hfm", Anyway=1)
report("flow", flow, 0.5)
report("volume", HFMModelReader(FileName="named.hfm", Anyway=1), 0.5)
forces = HFMForces(Input=Line(Point1=[0, 0, 0], Point2=[3, 0, 0]), ModelFile="named.hfm", Anyway=1)
forces.UpdatePipeline()
reports["force"] = vtk_to_numpy(servermanager.Fetch(forces, 0).GetColumnByName("force_x")).tolist()
section("mistake")
fit_on(PVDReader(FileName="dye.pvd"), Seed=-1).UpdatePipeline(0.5)
"""


def with_cells(step):
    return dye_image(step).point_data_to_cell_data().cast_to_unstructured_grid()


def with_unusual_names(step):
    image = dye_image(step)
    image.rename_array("dye", "red")
    image["blue"] = 1 - image["red"]
    return image


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model_2d):
    folder = tmp_path_factory.mktemp("fit")
    write_dye(folder / "dye.pvd")
    write_dye(folder / "cells.pvd", with_cells)
    write_dye(folder / "unusual.pvd", with_unusual_names)
    for step in range(21):
        dye_image(step).save(folder / f"bare_{step}.vti")
    model_2d.save(folder / "precious.hfm")
    return folder


@pytest.fixture(scope="module")
def serial(folder):
    reports, printed = run_in_paraview(folder, START + SERIAL, plugin=plugin_path())
    assert "Traceback" not in printed, printed
    return reports, sections(printed)


@pytest.fixture(scope="module")
def parallel(folder, serial):
    reports, printed = run_in_paraview(folder, START + PARALLEL, ranks=2, plugin=plugin_path())
    assert "Traceback" not in printed, printed
    return reports, sections(printed)


def arrays(report):
    return {name: np.array(values) for name, values in report["blocks"][0]["arrays"].items()}


def fits_in(text):
    return text.count("HFM Fit: Fitting")


def test_a_script_waits_and_gets_the_flow(serial):
    reports, printed = serial
    assert reports["first"]["class"] == "vtkImageData"
    assert velocity_error(arrays(reports["first"])["velocity"], 10) < 0.15
    assert velocity_error(arrays(reports["later"])["velocity"], 15) < 0.15
    np.testing.assert_array_equal(arrays(reports["later"])["dye"], known_flow().concentration[15])
    assert fits_in(printed["first"]) == 1
    assert "Reynolds" in printed["first"]


def test_time_display_settings_and_a_state_file_do_not_fit_again(serial, folder):
    reports, printed = serial
    assert fits_in(printed["unchanged"]) == 0
    assert "Found this fit" in printed["unchanged"]
    first = arrays(reports["first"])
    for case in ("applied again", "state"):
        np.testing.assert_array_equal(arrays(reports[case])["velocity"], first["velocity"])
        np.testing.assert_allclose(arrays(reports[case])["pressure"], 1000 * first["pressure"])
    model = hfm_vtk.load(folder / "named.hfm")
    assert (model.viscosity, model.diffusivity) == (0.01, 0.01)
    assert not model.describe()["inferred"]


def test_the_fit_gets_what_the_pipeline_made(serial, folder):
    reports, _ = serial
    assert {"dye", "twice"} <= set(reports["arrays"])
    model = hfm_vtk.load(folder / "serial.hfm")
    assert 2 <= model.region.bounds[0, 1] < 2.1
    mean = known_flow().concentration.mean()
    assert arrays(reports["clipped"])["concentration"].mean() == pytest.approx(2 * mean, rel=0.15)


def test_further_physics_and_velocities_alone_reach_the_fit(serial, folder):
    physics, piv = (hfm_vtk.load(folder / f"{name}.hfm") for name in ("physics", "piv"))
    assert (physics.gravity, physics.shear_thinning[2], physics.gap) == ([0, -2, 0], 0.22, None)
    assert set(physics.describe()["inferred"]) == {"drag", "expansion"}
    assert piv.parameters == {"viscosity": 0.01}


def test_other_data_are_fitted_anew(serial):
    reports, printed = serial
    assert fits_in(printed["other data"]) == 1
    assert "now clipped.old" not in printed["other data"]
    before, after = (arrays(reports[case])["concentration"].mean() for case in ("clipped", "other data"))
    assert after / before == pytest.approx(1.5, rel=0.02)


def test_the_time_step_gives_the_flow_its_times(serial):
    report = serial[0]["time step"]
    np.testing.assert_allclose(report["times"], known_flow().times)
    np.testing.assert_array_equal(arrays(report)["dye"], known_flow().concentration[10])
    assert np.isfinite(arrays(report)["velocity"]).all()


def test_no_file_is_lost(serial, folder, model_2d):
    assert "now clipped.old1.hfm" in serial[1]["time step"]
    assert hfm_vtk.load(folder / "clipped.old1.hfm").region.bounds[0, 1] < 2.1
    assert hfm_vtk.load(folder / "precious.hfm").viscosity == model_2d.viscosity
    assert len(hfm_vtk.read(folder / "dye.pvd")) == 21
    assert not list((folder / "scratch").glob("hfm-vtk-*"))


def test_deleting_the_filter_ends_its_fit(serial):
    assert serial[0]["scratch folders"] == [1, 0]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("wrong setting", "Viscosity is -3"),
        ("no time step", "Set Time Step"),
        ("other model", "was not made by HFM Fit"),
        ("other file", "was not made by HFM Fit"),
        ("no folder", "no folder"),
        ("static", "does not change in time"),
        ("which array", "Name the concentration with Array."),
        ("failed", "(Anyway gives the flow regardless.)"),
        ("no device", "cuda:99"),
    ],
)
def test_a_mistake_is_explained_once_and_shows_no_flow(serial, case, words):
    reports, printed = serial
    assert printed[case].count(words) == 1
    assert "--" not in printed[case]
    assert arrays(reports[case]) == {}


def assert_predicts(report, model):
    pieces = [piece for piece in report["blocks"] if piece["points"]]
    points = np.concatenate([piece["points"] for piece in pieces])
    expected = model.predict(points, 0.5, anyway=True)
    assert np.isfinite(expected["velocity"]).all()
    assert np.ptp(points[:, :2], axis=0) == pytest.approx(np.ptp(model.region.bounds[:2], axis=1), rel=0.01)
    for name in ("velocity", "pressure"):
        np.testing.assert_allclose(
            np.concatenate([piece["arrays"][name] for piece in pieces]), expected[name], atol=1e-4
        )


def test_two_ranks_run_one_fit_with_the_serial_result(parallel, folder):
    reports, printed = parallel
    assert fits_in(printed["fit"]) == 1
    assert_predicts(reports["clipped"], hfm_vtk.load(folder / "serial.hfm"))
    assert printed["mistake"].count("Seed is -1") == 1


def test_an_input_that_stays_split_is_gathered(parallel, folder):
    assert f"{21 * 31 * 31:,} samples" in parallel[1]["split"]
    assert_predicts(parallel[0]["split"], hfm_vtk.load(folder / "split.hfm"))


def test_two_ranks_find_and_show_a_serial_fit(parallel, folder):
    reports, printed = parallel
    model = hfm_vtk.load(folder / "named.hfm")
    assert fits_in(printed["found"]) == 0
    for case in ("first", "flow", "volume"):
        assert_predicts(reports[case], model)
    np.testing.assert_allclose(
        reports["force"], model.anyway().forces(pv.Line((0, 0, 0), (3, 0, 0))).total[:, 0], atol=1e-3
    )
