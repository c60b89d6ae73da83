"""What is not determined is not valid, and a model with too little left gives no flow through any interface."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
from cli_runs import FLUID, Shell, save_dye
from stand_ins import Formulas, box, stand_in

import hfm_vtk

FLOOR = pv.Line((0, 0, 0), (1, 0, 0), resolution=20)
ACROSS = np.c_[np.linspace(0.05, 0.95, 10), np.full(10, 0.5), np.zeros(10)]
POOR = {"transport": 0.6, "momentum": 0.1, "continuity": 0.01}


class Doubted(Formulas):
    def evaluate(self, points, time, names):
        return super().evaluate(points, time, names) | {"velocity_uncertainty": self.doubt(*points.T[:2], time)}


@pytest.fixture
def doubted(model_2d):
    def make(doubt, speed=lambda x, y, t: 1 + y, **record):
        window = Doubted(lambda x, y, z, t: (speed(x, y, t), 0, 0), lambda x, *_: x, lambda x, y, z, t: x * y)
        window.doubt = lambda x, y, t: doubt(x, y, t) + 0.0 * x
        record = {**model_2d.record, "speed": 1.0, "warnings": [], **record}
        return replace(stand_in(box(0, 1, 0, 1)), windows=[window], record=record, history=model_2d.history)

    return make


def test_an_uncertain_place_is_not_valid_and_leaves_the_pressures_level_alone(doubted):
    model = doubted(lambda x, y, t: np.where(x > 0.6, 5, 0.01))
    found, regardless = model.predict(ACROSS, 0.5), model.predict(ACROSS, 0.5, anyway=True)
    assert list(found["valid"]) == list(regardless["valid"]) == [1] * 6 + [0] * 4
    np.testing.assert_allclose(regardless["pressure"], ACROSS[:, 0] - 0.3, atol=0.01)
    np.testing.assert_array_equal(found["pressure"], np.where(found["valid"], regardless["pressure"], np.nan))
    assert model.describe()["valid_share"] == pytest.approx(0.6, abs=0.02)
    assert np.isnan(model.average_shear(FLOOR)["mean_wall_shear_magnitude"]).sum() in (8, 9)
    with pytest.raises(hfm_vtk.UntrustedModel, match="not determined"):
        model.forces(FLOOR)
    assert model.anyway().force(FLOOR, 0.5)[0] == pytest.approx(0.1)


def test_a_fast_jet_is_judged_by_its_own_speed_and_a_reversal_by_the_records(doubted):
    assert doubted(lambda *_: 1, speed=lambda *_: 10).predict(ACROSS, 0.5)["valid"].all()
    assert doubted(lambda *_: 0.1, speed=lambda x, y, t: 4 * t - 2).predict(ACROSS, 0.5)["valid"].all()


def test_an_uncertain_time_and_a_gap_are_not_valid(doubted):
    late = doubted(lambda x, y, t: 0.49 * (t > 0.7), speed=lambda *_: 1)
    assert [late.predict(ACROSS, time)["valid"].any() for time in (0.6, 0.8)] == [True, False]
    assert list(np.isnan(late.forces(FLOOR, [0.6, 0.8]).total[:, 0])) == [False, True]
    paused = replace(doubted(lambda *_: 0.01), times=np.r_[0:0.101:0.01, 0.9:1.001:0.01])
    assert [paused.predict(ACROSS, time)["valid"].any() for time in (0.1, 0.5, 0.9)] == [True, False, True]
    with pytest.raises(hfm_vtk.UntrustedModel, match="chosen time"):
        hfm_vtk.plot(paused, time=0.5)


@pytest.mark.parametrize(
    ("doubt", "record", "words"),
    [
        (0, {"finished": False, "done": 0.4}, "unfinished, at 40%. Go on with --resume"),
        (0, {"residuals": POOR, "steps": 50}, "residual is 60%. Most likely the fit was too short"),
        (0, {"residuals": POOR, "large_steps": True}, "record more often"),
        (0, {"residuals": POOR}, "--sources"),
        (0, {"residuals": {**POOR, "continuity": 0.5}}, "--slice"),
        (0, {"undetermined": [{"span": [0, 1], "cause": "Stripes."}]}, "^Stripes"),
        (9, {"residuals": {"transport": 0.01}}, "determined in 0% .* too small a part"),
        (9, {"warnings": ["The data contradicts the viscosity."]}, "contradicts the viscosity"),
    ],
)
def test_a_failed_model_names_one_cause_wherever_fields_are_asked(doubted, doubt, record, words):
    model = doubted(lambda *_: doubt, **{"steps": 5000, **record})
    model.history = {name: [1.0] * 20 for name in ("transport", "speed")}
    for ask in (
        lambda: model.predict(ACROSS, 0.5),
        lambda: FLOOR.hfm.sample(model, 0.5),
        lambda: model.forces(FLOOR),
        lambda: model.average_shear(FLOOR),
        lambda: hfm_vtk.plot(model),
    ):
        with pytest.raises(hfm_vtk.UntrustedModel, match=words):
            ask()
    regardless = model.sample(FLOOR, 0.5, anyway=True)
    assert np.isfinite(regardless["wall_shear_stress"]).all() and not regardless["valid"].any()
    assert regardless.field_data["failed_checks"] == [1]


def test_a_stress_asks_for_a_viscosity_that_is_only_bounded(doubted):
    model = doubted(lambda *_: 0, inferred={"viscosity": "upper bound"})
    for ask in (model.forces, model.average_shear, lambda wall: model.sample(wall, 0, "wall_shear_stress")):
        with pytest.raises(hfm_vtk.InputError, match="--viscosity"):
            ask(FLOOR)
    with pytest.warns(UserWarning, match="left out"):
        assert "velocity" in model.sample(FLOOR, 0).point_data
    assert model.with_viscosity(3).force(FLOOR, 0)[0] == pytest.approx(3)


def test_the_commands_keep_a_failed_model_and_write_its_flow_only_anyway(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    save_dye()
    FLOOR.save("wall.vtp")
    status, _, err = shell.run(f"convert dye.pvd -o flow.pvd {FLUID} --steps 3")
    assert status == 1 and "too short" in err.splitlines()[-1]
    assert [path.name for path in Path().glob("*flow*")] == ["flow.hfm"]
    assert "Verdict         failed; 0%" in shell.output_of("info flow.hfm")
    shell.output_of("report flow.hfm")
    for line in (
        *(
            f"predict flow.hfm --resolution 4 --times 2 -o out.{ending}"
            for ending in ("vtu", "csv", "npz", "hdf", "xmf")
        ),
        "forces flow.hfm --wall wall.vtp -o forces.csv",
        "shear flow.hfm --wall wall.vtp -o shear.vtu",
        "compare flow.hfm dye.pvd",
    ):
        assert "--anyway" in shell.refusal_of(line)
        status, _, err = shell.run(line, "--anyway")
        assert status == 0 and "failed its checks" in err
        assert " -o " not in line or b"failed_checks" in Path(line.split()[-1]).read_bytes()
    assert "--anyway" in shell.refusal_of("plot flow.hfm -o flow.png")
    assert "failed its checks" in hfm_vtk.plot(hfm_vtk.load("flow.hfm", anyway=True)).get_suptitle()
