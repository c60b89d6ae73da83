"""Data that invites a wrong answer: bursts, still fluid, a straight flow, periodic pulses and fill values."""

import numpy as np
import pytest
import pyvista as pv
from exact_flows import unit_grid

import hfm_vtk
from hfm_vtk.data.times import interval_ratios
from hfm_vtk.training.camera.cleaning import cleaned
from hfm_vtk.training.setup.detail import measure_detail

TIMES, POINTS = np.linspace(0, 1, 11), unit_grid(2, 30)
X, Y = POINTS.T[:2]


def pattern(x, y):
    return np.sin(6 * x) * np.cos(4 * y) + np.sin(3 * x + 5 * y)


def snapshots_of(dye, times=TIMES):
    return hfm_vtk.Snapshots.from_arrays(times, POINTS, [dye(time) for time in times])


def fit(snapshots, *fluid, steps=300):
    return hfm_vtk.fit(snapshots, *fluid, steps=steps, progress=False, anyway=True)


def test_bursts_are_fitted_apart_and_what_lies_between_is_not_valid():
    times = np.r_[TIMES, 20, TIMES + 40]
    model = fit(snapshots_of(lambda t: pattern(X - t, Y) if t < 30 else pattern(X, Y - t), times), 0.01, 0, steps=700)
    for time, velocity in ((0.5, [1, 0, 0]), (40, [0, 1, 0])):
        np.testing.assert_allclose(model.predict(POINTS, time)["velocity"].mean(0), velocity, atol=0.15)
    assert [model.verdict.in_gap(time) for time in (1, 1.2, 20, 40 - 1e-6)] == [False, True, True, False]


def test_a_change_of_the_rate_is_no_pause():
    assert interval_ratios(np.r_[0:1:0.001, 1:9]).max() < 1.1
    assert list(interval_ratios(np.array([0, 1, 50, 51, 100, 101])) > 20) == [False, True, False, True, False]


def test_dye_that_only_diffuses_gives_no_flow_when_the_diffusivity_is_inferred():
    def dye(t):
        return np.sin(6 * X) * np.cos(4 * Y) * np.exp(-1.04 * t) + np.sin(3 * X + 5 * Y) * np.exp(-0.68 * t)

    assert "only fades" in fit(snapshots_of(dye), 0.01).verdict.failure


def test_plane_couette_flow_has_no_viscosity_to_infer():
    model = fit(snapshots_of(lambda t: pattern(X - Y * t, Y)), None, 0, steps=400)
    assert "viscosity not determined" in model.summary()
    floor = pv.Line((0, 0, 0), (1, 0, 0), resolution=20)
    with pytest.raises(hfm_vtk.InputError, match="--viscosity"):
        model.forces(floor)
    assert model.with_viscosity(2).forces(floor).viscous[5, 0] == pytest.approx(2, rel=0.3)


def test_periodic_pulses_have_a_second_answer():
    model = fit(snapshots_of(lambda t: np.sin(2 * np.pi * (X / 0.3 - 9 * t)) * np.cos(5 * Y)), 0.01, 0, steps=400)
    assert any("repeats every 0.29" in own or "repeats every 0.3" in own for own in model.describe()["warnings"])


@pytest.mark.parametrize("fill", [-32768, 255])
def test_a_fill_value_is_left_out(fill):
    def dye(t):
        return np.where((np.hypot(X - 0.5, Y - 0.5) < 0.05) | (t == 0.5), fill, pattern(X - t, Y))

    snapshots, [filled, empty], _ = cleaned(snapshots_of(dye))
    assert f"fill value {fill:g} left out" in filled and "1 empty frame" in empty
    assert np.abs(snapshots.describe()["concentration_range"]).max() <= 2


@pytest.mark.parametrize(
    "dye", [lambda t: 1.0 * (t > X), lambda t: pattern(X - t, Y).clip(0, 1), lambda t: np.exp(-200 * (X - t) ** 2)]
)
def test_clear_water_and_saturated_dye_are_no_fill_values(dye):
    assert not any("fill" in words for words in cleaned(snapshots_of(dye))[1])


def test_a_few_of_a_grids_points_are_not_taken_for_a_picture_with_holes():
    for rows, is_picture in ((slice(None), True), (np.random.default_rng(0).random(len(X)) < 0.4, False)):
        snapshots = hfm_vtk.Snapshots.from_arrays([0, 1], POINTS[rows], [pattern(X - t, Y)[rows] for t in (0, 0.1)])
        assert measure_detail(snapshots).on_lattice == is_picture


def test_two_close_snapshots_of_scattered_samples_are_fitted():
    x, y = np.random.default_rng(0).random((2, 1600))
    snapshots = hfm_vtk.Snapshots.from_arrays([0, 0.003], np.c_[x, y], [pattern(x - t, y) for t in (0, 0.003)])
    model = fit(snapshots, 0.01, 0)
    assert not model.describe()["undetermined"]
    np.testing.assert_allclose(np.nanmean(model.predict(POINTS, 0)["velocity"], 0), [1, 0, 0], atol=0.15)
