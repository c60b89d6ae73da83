"""Each further effect, on an exact flow that needs it."""

import signal

import numpy as np
import pytest
import pyvista as pv
import stirred_dye
from cli_runs import FLUID, Shell, save_dye
from small_fits import as_shipped

import hfm_vtk
from hfm_vtk.physics.effects import PARAMETERS
from hfm_vtk.synthetic import exact
from hfm_vtk.training.networks.trainer import Trainer
from hfm_vtk.training.tuning import checks, networks

X, Y = exact.POINTS.T[:2]


def snapshots_of(dye):
    return hfm_vtk.Snapshots.from_arrays(exact.TIMES, exact.POINTS, dye)


def fit(flow, steps=400, **changes):
    return hfm_vtk.fit(
        snapshots_of(flow.concentration()), steps=steps, progress=False, anyway=True, **flow.keywords | changes
    )


def test_a_steady_flow_carries_changing_dye():
    flow = exact.steady_wake()
    model = fit(flow, 300)
    velocity, pressure = flow.errors(model.predict)
    assert velocity < 0.02 and pressure < 0.3
    now, later = (model.predict(exact.POINTS, time) for time in (0.2, 50))
    np.testing.assert_array_equal(now["velocity"], later["velocity"])
    assert np.std(now["concentration"] - flow.concentration()[4]) < 0.1
    assert np.isnan(later["concentration"]).all()


def test_changing_dye_in_a_steady_flow_needs_its_times():
    images = [pv.ImageData(dimensions=(32, 32, 1)) for _ in exact.TIMES]
    for image, dye in zip(images, exact.steady_wake().concentration()):
        image["dye"] = dye
    with pytest.raises(hfm_vtk.InputError, match="--dt"):
        hfm_vtk.fit(hfm_vtk.read(images, steady=True), 1, 1, steps=1, progress=False)


def test_the_expansion_of_salt_is_inferred_with_its_sign():
    flow = exact.bobbing_columns()
    model = fit(flow, 600, expansion=None)
    assert model.expansion == pytest.approx(-0.5, rel=0.05)
    assert max(flow.errors(model.predict)) < 0.08
    assert "expansion -0." in model.summary()


def test_the_plates_set_the_pressure():
    flow = exact.between_plates()
    assert max(flow.errors(fit(flow, 550).predict)) < 0.05


@as_shipped(networks)
def test_a_drag_is_inferred():
    model = fit(exact.shallow_vortices(), drag="infer")
    assert model.drag == pytest.approx(1, rel=0.1)


def test_an_unknown_force_drives_the_flow():
    flow = exact.driven_vortices()
    model = fit(flow, 500)
    assert flow.errors(model.predict)[0] < 0.1
    # Its gradient part is the pressure's, so only its curl is known.
    force = model.predict(exact.POINTS, 0.5, "body_force")["body_force"].reshape(32, 32, 3)
    curl = 31 * (np.gradient(force[..., 1], axis=0) - np.gradient(force[..., 0], axis=1)).ravel()
    true = (2 + 0.02 * np.pi**2) * 2 * np.pi * np.sin(np.pi * (X + 0.3)) * np.sin(np.pi * (Y + 0.2))
    assert curl @ true / (true @ true) == pytest.approx(1, abs=0.2)


@as_shipped(networks)
def test_a_thinning_fluid_has_its_own_pressure_drop_and_wall_stress(tmp_path):
    flow = exact.thinning_channel()
    fit(flow).save(tmp_path / "flow.hfm")
    model = hfm_vtk.load(tmp_path / "flow.hfm", anyway=True)
    assert max(flow.errors(model.predict)) < 0.06
    stress = model.sample(pv.Line((0.3, 0, 0), (0.7, 0, 0)), 0.5)["wall_shear_stress"]
    assert stress[:, 0] == pytest.approx(0.5, rel=0.15)


def drifting_dye(time, feed=0.0, decay=0.0):
    """In a stream of (1, 0.3), with a nozzle at the centre."""
    x, y, ages = X - time, Y - 0.3 * time, np.linspace(0, 2, 401)[1::2, None]
    plume = np.exp(-((X - ages - 0.4) ** 2 + (Y - 0.3 * ages - 0.4) ** 2) / 0.08**2)
    fed = 0.01 * ((1 + np.sin(6 * (time - ages))) * plume).sum(0)
    return (2 + np.sin(7 * x) * np.sin(5 * y) + np.sin(4.3 * x + 3.1 * y)) * np.exp(-decay * time) + feed * fed


@pytest.fixture
def early_discovery(monkeypatch):
    monkeypatch.setattr(checks, "DISCOVERY_STEPS", (100, 200, 300))


def test_a_nozzle_is_found_with_no_option_and_outlives_a_stop(early_discovery, tmp_path, monkeypatch):
    snapshots, run_round = snapshots_of([drifting_dye(time, feed=25) for time in exact.TIMES]), Trainer.run_round
    options = {"steps": 700, "progress": False, "anyway": True, "checkpoint": tmp_path / "c"}

    def stopping(trainer, share, taken, steps):
        if taken == 500:
            signal.raise_signal(signal.SIGINT)
        run_round(trainer, share, taken, steps)

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="unfinished"):
        patch.setattr(Trainer, "run_round", stopping)
        hfm_vtk.fit(snapshots, 0.01, 0, **options)
    found = hfm_vtk.fit(snapshots, 0.01, 0, resume=True, **options).predict(exact.POINTS, np.pi / 12)
    assert np.abs(found["velocity"] - [1, 0.3, 0]).mean() < 0.01
    assert exact.POINTS[found["source"].argmax()] == pytest.approx([0.4, 0.4, 0], abs=0.05)
    assert found["source"].max() == pytest.approx(50, rel=0.3)


@pytest.mark.parametrize("decay", [0, 0.15])
def test_bleaching_is_found_with_no_option_and_only_if_it_is_there(early_discovery, decay):
    model = hfm_vtk.fit(
        snapshots_of([drifting_dye(t, decay=decay) for t in exact.TIMES]), 0.01, 0, steps=600, progress=False
    )
    assert model.decay == (pytest.approx(decay, rel=0.15) if decay else None)
    assert not model.predict(exact.POINTS, 0.5, anyway=True)["source"].any()


@pytest.mark.parametrize(
    ("flow", "changes"), [(exact.bobbing_columns(), {"expansion": None}), (exact.between_plates(), {})]
)
def test_buoyancy_and_plates_act_on_a_grid_too(flow, changes):
    keywords = flow.keywords | changes
    model = stirred_dye.fit(snapshots_of(flow.concentration()), steps=250, **keywords)
    assert max(flow.errors(model.predict)) < 0.1
    assert (model.expansion or 0) == pytest.approx(flow.keywords.get("expansion", 0), rel=0.1)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"expansion": 1}, "--expansion needs --gravity"),
        ({"gap": 1, "viscosity": None}, "--gap needs --viscosity"),
        ({"gravity": (0, 0, -9.81)}, "across the data's plane"),
        ({"gravity": 9.81}, "X,Y"),
        ({"gravity": "0,nan"}, "X,Y"),
        ({"gap": "infer"}, "above 0"),
        ({"shear_thinning": "honey"}, "blood or RATIO,TIME,N,A"),
    ],
)
def test_physics_that_cannot_apply_is_refused(keywords, message):
    with pytest.raises(hfm_vtk.InputError, match=message):
        fit(exact.shallow_vortices(), 1, **keywords)


def test_every_parameter_is_an_option_and_is_kept_and_checked_on_resuming(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    save_dye()
    assert all(own.option in shell.output_of("fit --help") for own in PARAMETERS.values())
    line = f"fit dye.pvd -o flow.hfm {FLUID} --steps 3 --anyway --drag infer --forced --shear-thinning Blood --gravity"
    shell.output_of(f"{line} 0,-9.81")
    model = hfm_vtk.load("flow.hfm")
    assert (model.gravity, model.forced, model.shear_thinning[2], model.gap) == ([0, -9.81, 0], True, 0.22, None)
    assert set(model.describe()["inferred"]) == {"drag", "expansion"}
    assert "finished already" in shell.run(f"{line} 0,-9.81,0 --resume")[2]
    assert "--gravity 0.0,-9.81,0.0" in shell.refusal_of(f"{line} 0,9.81 --resume")
    assert "--gravity" in shell.refusal_of(f"fit dye.pvd -o other.hfm {FLUID} --steps 3 --start flow.hfm")
