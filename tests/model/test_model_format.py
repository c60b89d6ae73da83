"""A file that an earlier release wrote opens, whole, with the fields that it gave then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import stirred_dye
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots
from small_fits import as_shipped

import hfm_vtk
from hfm_vtk.training.tuning.networks import EXTRAS, Extra

DATA = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(
    "name", ["format1_2d", "format1_3d", "format2_grid", "format3_physics", "format4_views", "format4_light"]
)
def test_a_stored_model_gives_its_fields(name):
    model, expected = hfm_vtk.load(DATA / f"{name}.hfm", anyway=True), json.loads((DATA / f"{name}.json").read_text())
    found = model.predict(expected["points"], expected["time"])
    assert 0 < sum(expected["fields"]["valid"]) < len(expected["points"])
    passes = name < "format3"  # the later ones are of a few steps
    assert model.describe()["verdict"] == ("passed" if passes else "failed")
    np.testing.assert_array_equal(found["valid"], passes * np.array(expected["fields"].pop("valid")))
    for field, values in expected["fields"].items():
        np.testing.assert_allclose(found[field], np.array(values, float), rtol=1e-3, atol=1e-4)
    described = model.describe()
    assert {key: described[key] for key in expected["facts"]} == expected["facts"]
    assert model.history["step"][-1] == expected["facts"]["steps"]
    assert "Expected error" in model.summary()


@pytest.mark.parametrize("name", ["format1.hfm.checkpoint", "format3.hfm.checkpoint"])
@as_shipped()
def test_a_checkpoint_of_networks_goes_on(tmp_path, name):
    checkpoint = shutil.copy(DATA / name, tmp_path)
    before = hfm_vtk.load(checkpoint).describe()
    options = {"steps": 600, "device": "cpu", "progress": False, "checkpoint": checkpoint, "resume": True}
    model = hfm_vtk.fit(exact_snapshots(2), VISCOSITY, DIFFUSIVITY, **options)
    assert before["steps"] == 450
    assert model.history["seconds"][0] == hfm_vtk.load(DATA / name).history["seconds"][0]
    assert (model.describe()["steps"], model.describe()["finished"]) == (600, True)
    assert model.describe()["misfit"] < before["misfit"]


def test_a_checkpoint_of_a_grid_of_format_2_goes_on(tmp_path):
    checkpoint, flow = shutil.copy(DATA / "format2.hfm.checkpoint", tmp_path), stirred_dye.Eddies()
    before, inner = hfm_vtk.load(checkpoint, anyway=True), stirred_dye.grid(32, 24) + 8
    snapshots = flow.snapshots(stirred_dye.grid(48, 40), np.arange(3.0))
    model = stirred_dye.fit(snapshots, steps=200, checkpoint=checkpoint, resume=True)
    assert model.history["seconds"][:3] == before.history["seconds"]
    assert flow.errors(model, inner, 1)[0] < 0.3 * flow.errors(before, inner, 1)[0]


def test_a_stored_model_keeps_its_views_and_its_light():
    views, lit = (hfm_vtk.load(DATA / f"format4_{name}.hfm") for name in ("views", "light"))
    assert [len(view.frames) for view in views.views] == [5, 5]
    assert lit.light.flicker.std() > 0.01 and lit.gamma


def test_a_model_goes_on_with_a_light_of_its_own_widths(monkeypatch):
    frames = [stirred_dye.Eddies().dye(stirred_dye.grid(20, 20), time).reshape(20, 20) for time in range(4)]
    snapshots, options = hfm_vtk.read(frames, pixel_size=1, dt=1), {"steps": 10, "progress": False, "anyway": True}
    with monkeypatch.context() as earlier:
        earlier.setitem(EXTRAS, "lighting", Extra((16, 16), 1.5))
        start = hfm_vtk.fit(snapshots, 1, 0, **options)
    assert len(hfm_vtk.fit(snapshots, 1, 0, start=start, **options).windows[0].networks["lighting"][0]) == 16
