"""The HFMFlow filter in a real pvpython."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from real_paraview import run_in_paraview
from sample_meshes import MESHES, image, parts_of, with_flow

import hfm_vtk
from hfm_vtk.files.writing import write_series
from hfm_vtk.frontends.paraview.install import plugin_path
from hfm_vtk.model.outputs import FIELDS, WRITTEN

SCRIPT = """
import os, shutil
search_path = list(sys.path)
LoadPlugin(given["plugin"], ns=globals())

def flow_on(source, model="solid.hfm"):
    return HFMFlow(Input=source, ModelFile=model)

for kind in given["kinds"]:
    report(kind, flow_on(PVDReader(FileName=f"{kind}.pvd")), 0.3)

ball = Sphere(Center=[0.5, 0.5, 0.5], Radius=0.6)
report("empty", flow_on(Clip(Input=Sphere(Center=[9, 0, 0]), ClipType="Box", Invert=1)), 0.3)
report("partitions", flow_on(ConvertToPartitionedDataSetCollection(Input=GroupDatasets(Input=[ball, ball]))), 0.3)
report("series", flow_on(PVDReader(FileName="series.pvd")), 0.75)

flow = flow_on(ball)
report("no time", flow)
report("static", flow, 0.3)
scene = GetAnimationScene()
scene.UpdateAnimationUsingDataTimeSteps()
reports["scene"] = list(GetTimeKeeper().TimestepValues)
flow.Fields = given["fields"]
report("all fields", flow, 0.3)
flow.Fields = ["vorticity"]
report("one field", flow, 0.3)
volume = flow_on(PVDReader(FileName="image.pvd"))
volume.UpdatePipeline(0.3)
tracer = StreamTracer(Input=volume, SeedType="Line")
tracer.UpdatePipeline(0.3)
reports["streamline points"] = tracer.GetDataInformation().GetNumberOfPoints()

shutil.copy("solid.hfm", "changing.hfm")
flow = flow_on(Plane(Origin=[0.1, 0.1, 0], Point1=[0.9, 0.1, 0], Point2=[0.1, 0.9, 0]), "changing.hfm")
flow.UpdatePipeline(0.2)
shutil.copy("flat.hfm", "changing.hfm")
report("changed", flow, 0.3)
shutil.copy("solid.hfm", "changing.hfm")
flow.SMProxy.InvokeCommand("ReloadModel")
report("reloaded", flow, 0.3)
reports["clean"] = sys.path == search_path and not {"torch", "pyvista", "h5py", "scipy"} & set(sys.modules)

print("MISTAKES", file=sys.stderr, flush=True)
report("unset", HFMFlow(Input=ball), 0.3)
report("not a model", flow_on(ball, "image.pvd"), 0.3)
report("late", flow_on(ball), 7.0)
os.remove("changing.hfm")
report("removed", flow, 0.4)
flow = flow_on(ball)
flow.Fields = []
report("no fields", flow, 0.3)
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory, model_2d, model_3d):
    folder = tmp_path_factory.mktemp("plugin")
    model_2d.save(folder / "flat.hfm")
    model_3d.save(folder / "solid.hfm")
    for kind, make in MESHES.items():
        # Each already has a velocity and a pressure, which are not the model's.
        write_series(folder / f"{kind}.pvd", [0.0], lambda _, make=make: with_flow(make(), 0))
    write_series(folder / "series.pvd", [0.25, 0.75], lambda k: image().triangulate().translate((0, 0, 0.1 * k)))
    return run_in_paraview(folder, SCRIPT, plugin=plugin_path(), kinds=list(MESHES), fields=list(FIELDS))


def assert_predicts(report, model, time, fields=WRITTEN):
    assert report["blocks"]
    for block in report["blocks"]:
        expected = model.predict(np.array(block["points"]), time, {*fields, "valid"})
        assert expected["valid"].any()
        for name in fields:
            found = np.reshape(block["arrays"][name], expected[name].shape)
            np.testing.assert_allclose(found, expected[name], atol=1e-3 * np.nanmax(abs(expected[name])), err_msg=name)


@pytest.mark.parametrize("kind", MESHES)
def test_paraview_gives_the_fields_of_predict(session, model_3d, kind):
    report = session[0][kind]
    assert_predicts(report, model_3d, 0.3)
    assert [len(block["points"]) for block in report["blocks"]] == [p.n_points for p in parts_of(MESHES[kind]())]
    assert {block["vectors"] for block in report["blocks"]} == {"velocity"}


def test_partitions_and_empty_pieces(session, model_3d):
    assert session[0]["partitions"]["class"] == "vtkPartitionedDataSetCollection"
    assert_predicts(session[0]["partitions"], model_3d, 0.3)
    assert session[0]["empty"]["blocks"][0]["arrays"] == {name: [] for name in WRITTEN}


def test_a_static_mesh_takes_the_models_times(session, model_3d):
    reports = session[0]
    assert reports["static"]["times"] == reports["image"]["times"] == list(model_3d.times)
    assert set(model_3d.times) <= set(reports["scene"])
    assert_predicts(reports["static"], model_3d, 0.3)
    assert_predicts(reports["no time"], model_3d, model_3d.times[0])


def test_a_series_keeps_its_own_times(session, model_3d):
    report = session[0]["series"]
    assert report["times"] == [0.25, 0.75]
    assert report["blocks"][0]["points"][0][2] == pytest.approx(0.2)
    assert_predicts(report, model_3d, 0.75)


def test_fields_are_ticked(session, model_3d):
    assert FIELDS.keys() & session[0]["static"]["blocks"][0]["arrays"] == set(WRITTEN)
    assert FIELDS.keys() & session[0]["one field"]["blocks"][0]["arrays"] == {"vorticity"}
    assert_predicts(session[0]["all fields"], model_3d, 0.3, FIELDS)


def test_stream_tracer_needs_no_further_step(session):
    assert session[0]["streamline points"] > 0


def test_a_changed_model_file_is_read_again(session, model_2d, model_3d):
    assert_predicts(session[0]["changed"], model_2d, 0.3)
    assert_predicts(session[0]["reloaded"], model_3d, 0.3)


def test_paraview_gets_the_package_alone(session):
    assert session[0]["clean"]


def test_mistakes_are_explained_and_show_no_result(session):
    reports, printed = session
    quiet, complaints = printed.split("MISTAKES")
    assert not any(word in quiet for word in ("ERR", "WARN", "HFM Flow"))
    assert "Traceback" not in printed
    for words in ("No model is chosen", "image.pvd", "no flow at 7", "Cannot open changing.hfm", "Tick at least one"):
        assert words in complaints
    for case in ("unset", "not a model", "removed", "no fields"):
        assert reports[case]["blocks"][0]["arrays"] == {}
    assert not any(reports["late"]["blocks"][0]["arrays"]["valid"])


def test_the_plugin_finds_the_package_in_a_wheels_layout(tmp_path, model_3d):
    package = tmp_path / "site-packages" / "hfm_vtk"
    shutil.copytree(Path(hfm_vtk.__file__).parent, package)
    shutil.copytree(plugin_path().parent, package / "paraview_plugin", dirs_exist_ok=True)
    model_3d.save(tmp_path / "solid.hfm")
    script = """
LoadPlugin(given["plugin"], ns=globals())
report("flow", HFMFlow(Input=Sphere(Center=[0.5, 0.5, 0.5]), ModelFile="solid.hfm"), 0.3)
reports["package"] = sys.modules["hfm_vtk"].__path__
"""
    reports, _ = run_in_paraview(tmp_path, script, plugin=package / "paraview_plugin" / plugin_path().name)
    assert reports["package"] == [str(package)]
    assert_predicts(reports["flow"], model_3d, 0.3)
