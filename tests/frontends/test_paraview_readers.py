"""The plugin's readers, HFMForces, and ParaView's own filters on the flow, in a real pvpython."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
from dye_series import dye_image, known_flow
from PIL import Image
from real_paraview import run_in_paraview, sections

import hfm_vtk
from hfm_vtk.files.packed import write_packed
from hfm_vtk.frontends.paraview.install import plugin_path

SCRIPT = """
LoadPlugin(given["plugin"], ns=globals())

def table(source):
    source.UpdatePipeline()
    data = servermanager.Fetch(source)
    while not data.IsA("vtkTable"):
        data = data.GetBlock(0)
    columns = map(data.GetColumn, range(data.GetNumberOfColumns()))
    return {column.GetName(): vtk_to_numpy(column).tolist() for column in columns}

section("quiet")
volume = OpenDataFile("solid.hfm")
volume.Resolution = 9
report("volume", volume, 0.3)
report("sheet", OpenDataFile("flat.hfm"), 0.3)
report("tiled", OpenDataFile("tiled.hfm"), 0.3)

flow = HFMFlow(Input=XMLUnstructuredGridReader(FileName="cube.vtu"), ModelFile="solid.hfm")
flow.UpdatePipeline(0.3)
report("streamlines", StreamTracer(Input=flow, SeedType="Line"), 0.3)
SetActiveSource(flow)  # A script's filter takes its default arrays from the active source.
arrows = Glyph(Input=flow, GlyphType="Arrow")
report("arrows", arrows, 0.3)
reports["arrows by"] = [arrows.OrientationArray[1], arrows.ScaleArray[1]]
report("contour", Contour(Input=flow, ContourBy=["POINTS", "pressure"]), 0.3)
seed = PointSource(Center=[0.2, 0.3, 0.4], Radius=0)
report("particles", ParticleTracer(Input=flow, SeedSource=seed), 0.5)
probe = ProbeLocation(Input=flow, ProbeType="Fixed Radius Point Source")
probe.ProbeType.Center = [0.5, 0.5, 0.5]
reports["history"] = table(PlotDataOverTime(Input=probe, OnlyReportSelectionStatistics=0))

floor = XMLPolyDataReader(FileName="floor.vtp")
report("shear", HFMFlow(Input=floor, ModelFile="solid.hfm", Fields=["wall_shear_stress"], Density=2), 0.3)
reports["forces"] = table(HFMForces(Input=floor, ModelFile="solid.hfm", Density=2, Speed=3, Size=0.5))

frames = HFMSnapshotReader(FileNames=[f"frame_{step}.png" for step in range(4)], PixelSize=0.5, TimeStep=0.1)
report("frames", frames, 0.2)
report("table", HFMSnapshotReader(FileNames=["moving.csv"]), 0.5)
reports["own readers"] = [OpenDataFile(name).GetXMLLabel() for name in ("moving.csv", "frame_0.png")]
cloud = OpenDataFile("holed.npz")
report("cloud", cloud, 0.05)

section("too short a fit")
HFMFit(Input=cloud, Viscosity=0.01, Diffusivity=0.01, Steps=20, Anyway=1, ModelFile="holed.hfm").UpdatePipeline()

section("no wall")
flow.Fields = ["velocity", "wall_shear_stress"]
report("no wall", flow, 0.3)
HFMForces(Input=flow.Input, ModelFile="solid.hfm").UpdatePipeline()
section("no scales")
report("no scales", HFMSnapshotReader(FileNames=["frame_*.png"]))
section("no grid")
volume.Resolution = 1
report("no grid", volume, 0.3)
"""
FLOOR = pv.Plane(center=(0.5, 0.5, 0), i_resolution=4, j_resolution=4)
FRAMES = np.random.default_rng(0).integers(10, 200, (4, 6, 8), np.uint8)
ROWS = np.column_stack([np.repeat([0, 0.5], 30), np.random.default_rng(0).random((60, 3))])


def holed(step):
    image = dye_image(step)
    return image.extract_cells(np.linalg.norm(image.cell_centers().points - [1.5, 1.5, 0], axis=1) > 0.2)


@pytest.fixture(scope="module")
def session(tmp_path_factory, model_2d, model_3d):
    folder = tmp_path_factory.mktemp("readers")
    model_2d.save(folder / "flat.hfm")
    model_3d.save(folder / "solid.hfm")
    shutil.copy(Path(__file__).parents[1] / "stored" / "format2_grid.hfm", folder / "tiled.hfm")
    cube = pv.ImageData(dimensions=(9, 9, 9), spacing=[1 / 8] * 3).cast_to_unstructured_grid()
    cube["dye"] = cube.points[:, 0]
    cube.save(folder / "cube.vtu")
    FLOOR.save(folder / "floor.vtp")
    for step, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(folder / f"frame_{step}.png")
    np.savetxt(folder / "moving.csv", ROWS, delimiter=",", header="time,x,y,dye", comments="")
    meshes = [holed(step) for step in range(3)]
    write_packed(folder / "holed.npz", hfm_vtk.read(meshes, times=known_flow().times[:3]))
    reports, printed = run_in_paraview(folder, SCRIPT, plugin=plugin_path())
    assert "Traceback" not in printed, printed
    return reports, sections(printed), folder


def block(session, key):
    found = session[0][key]["blocks"][0]
    return np.array(found["points"]), {name: np.array(values) for name, values in found["arrays"].items()}


def test_nothing_complains(session):
    assert "ERR" not in session[1]["quiet"]
    assert "WARN" not in session[1]["quiet"]


def test_a_model_opens_as_a_volume(session, model_2d, model_3d):
    for key, model, count in (("volume", model_3d, 9**3), ("sheet", model_2d, 64**2)):
        points, arrays = block(session, key)
        assert (session[0][key]["class"], len(points)) == ("vtkImageData", count)
        assert session[0][key]["times"] == list(model.times)
        assert arrays["valid"].mean() > 0.5
        np.testing.assert_allclose(arrays["velocity"], model.predict(points, 0.3)["velocity"], atol=1e-4)


def test_a_model_on_a_grid_opens_too(session):
    points, arrays = block(session, "tiled")
    expected = hfm_vtk.load(session[2] / "tiled.hfm").predict(points, 0.3)
    for name in ("velocity", "pressure", "concentration", "velocity_uncertainty"):
        np.testing.assert_allclose(arrays[name], expected[name], rtol=1e-3, atol=0.1 if name == "pressure" else 1e-4)


@pytest.mark.parametrize("key", ["streamlines", "arrows", "contour"])
def test_paraviews_filters_need_no_further_step(session, key):
    points, arrays = block(session, key)
    assert len(points) > 10
    assert np.isfinite(points).all()
    assert np.isfinite(arrays["velocity"]).all()


def test_arrows_point_along_the_flow_and_ignore_the_dye(session):
    assert session[0]["arrows by"] == ["velocity", "No scale array"]


def test_particles_follow_the_flow(session, model_3d):
    position = np.array([[0.2, 0.3, 0.4]])
    for time in np.arange(0.005, 0.5, 0.01):
        position += 0.01 * model_3d.predict(position, time)["velocity"]
    assert np.linalg.norm(position - [0.2, 0.3, 0.4]) > 0.1
    np.testing.assert_allclose(block(session, "particles")[0], position, atol=0.02)


def test_plot_over_time(session, model_3d):
    history = session[0]["history"]
    expected = [model_3d.predict([[0.5, 0.5, 0.5]], time)["pressure"][0] for time in model_3d.times]
    np.testing.assert_allclose(history["Time"], model_3d.times)
    np.testing.assert_allclose(history["pressure"], expected, atol=1e-4)


def test_shear_and_forces_are_the_models(session, model_3d):
    model = model_3d.with_pressure(2)
    shear = model.sample(FLOOR, 0.3)["wall_shear_stress"]
    assert np.abs(shear).max() > 0
    np.testing.assert_allclose(block(session, "shear")[1]["wall_shear_stress"], shear, atol=1e-5)
    expected = model.forces(FLOOR).columns(speed=3, size=0.5)
    assert list(session[0]["forces"]) == ["Time", *list(expected)[1:]]
    np.testing.assert_allclose(list(session[0]["forces"].values()), list(expected.values()), atol=1e-5)


def test_frames_open_as_an_image_series(session):
    points, arrays = block(session, "frames")
    assert session[0]["frames"]["class"] == "vtkImageData"
    assert session[0]["frames"]["times"] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert points[-1] == pytest.approx([3.5, 2.5, 0])
    np.testing.assert_array_equal(*arrays.values(), FRAMES[2, ::-1].ravel())


def test_a_table_opens_as_vertices(session):
    points, arrays = block(session, "table")
    assert session[0]["table"]["times"] == [0, 0.5]
    np.testing.assert_allclose(np.column_stack([points[:, :2], arrays["dye"]]), ROWS[30:, 1:])
    assert "HFM Snapshot Reader" not in session[0]["own readers"]


def test_a_packed_cloud_keeps_its_region_through_a_fit(session):
    assert np.isfinite(block(session, "cloud")[1]["dye"]).sum() == holed(1).n_points
    model = hfm_vtk.load(session[2] / "holed.hfm")
    found = model.predict([[1.5, 1.5, 0], [1.5, 1.8, 0], [-0.03, 1, 0]], 0.05, anyway=True)
    assert np.isfinite(found["pressure"]).tolist() == [False, True, False]
    assert "shown only for Anyway" in session[1]["too short a fit"]


def test_mistakes_are_explained_in_the_panels_words(session):
    printed = session[1]
    assert "wall_shear_stress is left out" in printed["no wall"]
    assert "HFM Forces: The wall has solid cells" in printed["no wall"]
    assert list(block(session, "no wall")[1]) == ["dye", "velocity"]
    assert "with Pixel Size (or a Calibration), and the time between frames with Time Step" in printed["no scales"]
    assert "at least 2 points" in printed["no grid"]
    assert block(session, "no scales")[1] == block(session, "no grid")[1] == {}
