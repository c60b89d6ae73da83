"""Detailed pictures give the right flow by default, whatever form they come in."""

import numpy as np
import pytest
import pyvista as pv
import tifffile
from stirred_dye import VISCOSITY, Eddies, distance, fit, grid, in_space

import hfm_vtk
from hfm_vtk.training.grid import tiling

FLOW, SHAPE, TIMES = Eddies(), (88, 80), np.arange(-4.0, 5)
PIXELS = grid(*SHAPE)
INNER = grid(72, 64)[::3] + 8.3


@pytest.fixture(scope="module")
def model():
    return fit(FLOW.snapshots(PIXELS, TIMES))


def read_frames(folder, frames, **options):
    tifffile.imwrite(folder / "frames.tif", frames, photometric="minisblack")
    return hfm_vtk.read(folder / "frames.tif", **{"pixel_size": 1, "dt": 1, "t0": TIMES[0], **options})


def test_a_fit_with_no_budget_ends_with_the_flow_and_its_pressure(model):
    velocity, pressure = FLOW.errors(model, INNER, 0.3)
    assert velocity < 0.01
    assert pressure < 0.08
    assert model.describe()["verdict"] == "passed"
    assert model.describe()["valid_share"] > 0.98
    assert not model.describe()["warnings"]


def test_the_gradient_is_that_of_the_velocity(model):
    gradient = model.predict(in_space(INNER), 0.3)["velocity_gradient"][:, :2, :2]
    true = np.stack([FLOW.velocity(INNER + step, 0.3) - FLOW.velocity(INNER - step, 0.3) for step in np.eye(2) / 2], 2)
    assert distance(gradient, true) < 0.06


def test_the_dye_between_frames_is_carried_and_not_blended(model):
    found = model.predict(in_space(INNER), 0.5)["concentration"]
    assert distance(found - 1, FLOW.dye(INNER, 0.5) - 1) < 0.02


def test_units_and_tilt_drop_out(model):
    axes = np.array([[0, 0.6, 0.8], [1, 0, 0]])
    dye = [300 * FLOW.dye(PIXELS, time) for time in TIMES]
    snapshots = hfm_vtk.Snapshots.from_arrays(50 + 0.01 * TIMES, 1e-3 * PIXELS @ axes + 2, dye)
    found, plain = (
        fit(snapshots, VISCOSITY * 1e-4).predict(1e-3 * INNER @ axes + 2, 50),
        model.predict(in_space(INNER), 0),
    )
    assert distance(found["velocity"], 0.1 * plain["velocity"][:, :2] @ axes) < 0.02
    assert distance(found["velocity_gradient"], 100 * axes.T @ plain["velocity_gradient"][:, :2, :2] @ axes) < 0.1
    assert np.polyfit(plain["pressure"], found["pressure"], 1)[0] == pytest.approx(0.01, rel=0.15)


def test_a_noisy_camera_with_uneven_flickering_light_and_a_black_frame(tmp_path):
    rng, light = np.random.default_rng(0), np.linspace(0.6, 1, SHAPE[0])
    frames = 130 * FLOW.frames(SHAPE, TIMES) * light * rng.normal(1, 0.03, (9, 1, 1)) + rng.normal(0, 1, (9, 80, 88))
    frames[7] = 3
    noisy = fit(read_frames(tmp_path, frames.round().astype(np.uint8)))
    found = noisy.predict(in_space(INNER), -1)
    miss = np.linalg.norm(found["velocity"][:, :2] - FLOW.velocity(INNER, -1), axis=1)
    assert FLOW.errors(noisy, INNER, -1)[0] < 0.04
    assert 0.4 < np.linalg.norm(found["velocity_uncertainty"]) / np.linalg.norm(miss) < 4


def test_two_frames_twenty_pixels_apart():
    flow = Eddies(seed=1, wave=0.05, speed=8, drift=(9, -4), grain=0.7)
    inner = grid(80, 80)[::5] + 24
    assert np.linalg.norm(flow.velocity(inner, 0), axis=1).max() > 20
    times = np.array([-0.5, 0.5])
    assert flow.errors(fit(flow.snapshots(grid(128, 128), times), steps=150), inner, 0)[0] < 0.04


def test_uneven_times():
    snapshots = FLOW.snapshots(PIXELS, np.array([-5, -4.6, -2, -1, 2.5, 3, 5]))
    assert FLOW.errors(fit(snapshots, steps=150), INNER, 0.7)[0] < 0.02


def test_pairs_with_long_pauses_between_them_are_fitted_apart_and_the_pauses_are_unknown():
    flows, times = [Eddies(seed=seed) for seed in range(3)], [0, 1, 500, 501, 1000, 1001]
    pairs = fit(
        hfm_vtk.Snapshots.from_arrays(times, PIXELS, [flow.dye(PIXELS, t) for flow in flows for t in (0, 1)]), steps=300
    )
    for flow, time in zip(flows, times[::2]):
        assert distance(pairs.predict(in_space(INNER), time)["velocity"][:, :2], flow.velocity(INNER, 0)) < 0.15
    assert pairs.predict(in_space(INNER), 250)["velocity_uncertainty"].min() > 0.5
    assert [pairs.predict(in_space(INNER), time)["valid"].any() for time in (1, 3, 499.999)] == [True, False, True]


def test_scattered_samples_that_differ_from_frame_to_frame():
    clouds = np.random.default_rng(0).uniform(0, 1, (5, 12_000, 2)) * SHAPE
    dye = [FLOW.dye(cloud, time) for cloud, time in zip(clouds, TIMES[::2])]
    assert FLOW.errors(fit(hfm_vtk.Snapshots.from_arrays(TIMES[::2], list(clouds), dye)), INNER, 0)[0] < 0.02


def test_what_a_mask_hides_plays_no_part(tmp_path):
    frames, shown = FLOW.frames(SHAPE, TIMES), np.hypot(*(PIXELS - 40).T) > 12
    mask = shown.reshape(SHAPE).T[::-1]
    tifffile.imwrite(tmp_path / "mask.tif", 255 * mask.astype(np.uint8))
    masked = fit(read_frames(tmp_path, np.where(mask, frames, frames[0]), mask=tmp_path / "mask.tif"))
    velocity, pressure = FLOW.errors(masked, INNER[np.hypot(*(INNER - 40).T) > 13], 0)
    assert velocity < 0.02
    assert pressure < 0.25
    assert not masked.predict([[40, 40, 0]], 0)["valid"][0]


def test_measured_velocities_fill_a_patch_without_dye(tmp_path):
    patch = grid(10, 20) * 4 + [46, 2]
    dye = [1 + (FLOW.dye(PIXELS, t) - 1) * (FLOW.origins(PIXELS, t)[:, 0] < 40) for t in TIMES]
    rows = [np.c_[np.full(len(patch), time), patch, FLOW.velocity(patch, time)] for time in TIMES]
    np.savetxt(tmp_path / "probes.csv", np.concatenate(rows), delimiter=",", header="t,x,y,u,v", comments="")
    snapshots = hfm_vtk.Snapshots.from_arrays(TIMES[3:6], PIXELS, dye[3:6])
    assert FLOW.errors(fit(snapshots, velocity=tmp_path / "probes.csv"), patch[:-20] + 1.5, 0)[0] < 0.06


def test_a_wall_fixes_a_shear_where_there_is_no_dye():
    x, y = PIXELS.T
    dye = [(FLOW.dye(np.c_[x - 0.02 * y * time, y], 0) - 1) * (1 + np.tanh((y - 25) / 3)) for time in TIMES]
    snapshots, near = hfm_vtk.Snapshots.from_arrays(TIMES, PIXELS, dye), in_space(grid(78, 12)[120:])
    free, walled = (
        fit(snapshots, 2, wall=wall, steps=400) for wall in (None, pv.Line((0, 0, 0), (87, 0, 0), resolution=20))
    )
    misses = [np.abs(own.predict(near, 0)["velocity"][:, 0] - 0.02 * near[:, 1]).mean() for own in (free, walled)]
    assert misses[1] < min(0.08, 0.3 * misses[0])
    assert free.predict(near, 0)["velocity_uncertainty"].mean() > 0.4 * misses[0]


def test_tiles_and_windows_join_without_a_seam(monkeypatch):
    monkeypatch.setitem(tiling.TILE, 2, 70)
    monkeypatch.setitem(tiling.WINDOW, 2, 12)
    times = np.arange(-6.0, 8)
    tiled = fit(FLOW.snapshots(PIXELS, times), steps=200)
    assert (tiled.describe()["tiles"], tiled.describe()["windows"]) == (8, 2)
    for time in (-4.5, 0.2, 6):
        velocity, pressure = FLOW.errors(tiled, INNER, time)
        assert velocity < 0.03
        assert pressure < 0.12


def test_three_dimensions():
    flow = Eddies(3, wave=0.2, grain=1.1)
    velocity, pressure = flow.errors(
        fit(flow.snapshots(grid(30, 28, 28), np.arange(-1.0, 2)), steps=120), grid(7, 7, 7) * 3 + 5, 0
    )
    assert velocity < 0.05
    assert pressure < 0.3


def test_a_viscosity_a_thousand_times_too_large_is_named():
    [warning, *_] = fit(FLOW.snapshots(PIXELS, TIMES), 1000 * VISCOSITY, steps=400).describe()["warnings"]
    assert "contradicts the viscosity" in warning


def test_an_unknown_fluid_does_not_spoil_the_flow():
    inferred = fit(FLOW.snapshots(PIXELS, TIMES), None, None)
    assert FLOW.errors(inferred, INNER, 0)[0] < 0.015
    assert inferred.diffusivity < 0.02
    assert 0.5 < inferred.viscosity / VISCOSITY < 2


@pytest.mark.parametrize(
    ("dye", "cause", "steps"),
    [
        (lambda time: FLOW.dye(PIXELS, 0), "stays in place", None),
        (lambda time: FLOW.dye((PIXELS @ [0.8, 0.6] - time)[:, None] * [1, 0.3], 0), "stripes", 150),
        (lambda time: Eddies(seed=time).dye(PIXELS, 0), "far apart", 150),
    ],
)
def test_pictures_that_fit_many_flows_are_refused(dye, cause, steps):
    noise = np.random.default_rng(0).normal(0, 0.002, (2, len(PIXELS)))
    snapshots = hfm_vtk.Snapshots.from_arrays(range(2), PIXELS, [dye(time) + noise[time] for time in range(2)])
    with pytest.warns(UserWarning, match=cause):
        model = fit(snapshots, steps=steps, anyway=False)
    with pytest.raises(hfm_vtk.UntrustedModel, match=cause):
        model.predict(in_space(INNER), 0)


@pytest.mark.parametrize(
    ("flow", "frames", "on_grid"),
    [
        (FLOW, 5, True),
        (Eddies(grain=0.15), 5, False),
        (Eddies(grain=0.15), 2, True),
        (Eddies(grain=0.6, wave=0.03), 5, False),
        (Eddies(grain=0.6, wave=0.3, speed=0.4), 5, True),
    ],
    ids=["fine dye", "smooth dye", "a pair", "middling dye in large eddies", "middling dye in small eddies"],
)
def test_the_data_chooses_the_method(flow, frames, on_grid):
    snapshots = flow.snapshots(PIXELS, np.arange(frames) - 2.0)
    assert (
        "tiles" in hfm_vtk.fit(snapshots, VISCOSITY, 0, steps=10, progress=False, anyway=True).describe()
    ) == on_grid
