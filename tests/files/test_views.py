import json

import numpy as np
import pytest
import pyvista as pv
import seen_through as seen
import tifffile
from exact_flows import pools_of
from hypothesis import given, settings
from hypothesis import strategies as st

import hfm_vtk
from hfm_vtk.files.conditions import read_region_in_space
from hfm_vtk.files.packed import write_packed
from hfm_vtk.geometry.rays import chords_of, project, rays_of

CAMERAS = [seen.camera(0), seen.camera(1.1, 6), seen.camera(2.2, 9)]


def read(path, **options):
    return hfm_vtk.read(path, **{"dt": seen.DT, "region": seen.BOUNDS, **options})


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(0, 6.3), st.none() | st.floats(3, 50), st.floats(-5, 5).filter(lambda factor: abs(factor) > 0.01))
def test_a_ray_leads_back_to_its_pixel(angle, distance, factor):
    projection, pixels = factor * seen.camera(angle, distance), np.array([[0, 0], [3.5, 20], [35, 7]])
    points, directions = rays_of(projection, pixels)
    np.testing.assert_allclose(project(projection, points + 0.7 * directions), pixels, atol=1e-8)


def test_a_ray_counts_only_where_it_is_in_the_fluid():
    region, _ = read_region_in_space(pv.Cube(x_length=1) + pv.Cube(center=(3, 0, 0), x_length=2))
    chords = chords_of(np.array([[9, 0.1, 0.2], [0.1, 9, 0.2], [1.2, 9, 0]]), np.eye(3)[[0, 1, 1]], region)
    np.testing.assert_allclose(chords.lengths, [3, 1, 0], atol=2e-3)
    np.testing.assert_allclose(chords.points(3)[0, :, 0], [0, 2.5, 3.5], atol=3e-3)


def test_the_true_dye_fits_views_of_unequal_gain_and_offset(tmp_path):
    snapshots = read(seen.write_views(tmp_path, CAMERAS, lambda k, sums: sums * (1, 3, 0.5)[k] + 0.02 * (k == 0)))
    np.testing.assert_allclose([view.gain for view in snapshots.views], [1, 3, 0.5], rtol=0.02)
    pools = pools_of(snapshots)
    scales, [rays], (inputs, _, values) = pools.scales, pools.observations, pools.tables[0][0].table
    shares = (np.arange(rays.points_a_row) + np.random.default_rng(0).random((len(inputs), 1))) / rays.points_a_row
    asked = rays.points(inputs, values, shares)
    points, times = asked[:, 1:] * scales.spreads @ scales.axes + scales.centre, asked[:, 0] * scales.duration
    dye = np.empty(len(times))
    for time in np.unique(times):
        dye[times == time] = seen.dye(points[times == time], time + scales.mid_time)
    assert rays.misfit((dye[None] - scales.dye_mean) / scales.dye_spread, values.T).std() < 0.03 * rays.size


@pytest.mark.parametrize("ground", ["uneven, given", "even"])
def test_absorbing_dye_gives_the_same_sums(tmp_path, ground):
    light = np.float32(900 + 9 * np.arange(seen.SIDE) * (ground != "even") + np.zeros((seen.SIDE, 1)))
    tifffile.imwrite(tmp_path / "empty.tif", light)
    entry = {} if ground == "even" else {"background": "empty.tif"}
    path = seen.write_views(tmp_path, CAMERAS[:1], lambda _, sums: light * np.exp(-sums), **entry)
    [view] = read(path, dark_dye=True).views
    column, row = view.pixels.astype(int).transpose(2, 0, 1)
    np.testing.assert_allclose(view.frames, seen.frames(CAMERAS[0])[:, row, column], atol=2e-3)


def test_schlieren_displacements_give_the_sums_whose_slopes_they_are(tmp_path):
    sums = seen.frames(CAMERAS[0])
    down, right = np.gradient(-sums, axis=(1, 2))
    table = np.c_[np.indices(sums.shape).reshape(3, -1).T * [seen.DT, 1, 1], right.ravel(), down.ravel()]
    np.savetxt(tmp_path / "bos.csv", table, "%.6g", ",", header="t,y,x,u,v", comments="")
    (tmp_path / "v.json").write_text(json.dumps([{"displacements": "bos.csv", "projection": CAMERAS[0].tolist()}]))
    [view] = read(tmp_path / "v.json", dt=None).views
    column, row = view.pixels.astype(int).transpose(2, 0, 1)
    assert np.std(view.frames - sums[:, row, column]) < 0.08 * sums.std()


def test_views_bound_their_own_region_and_outlive_packing(tmp_path):
    snapshots = read(seen.write_views(tmp_path, CAMERAS), region=None)
    assert (np.abs(snapshots.region.bounds) > 1.1).all() and (np.abs(snapshots.region.bounds) < 2).all()
    write_packed(tmp_path / "cloud.npz", snapshots)
    for view, packed in zip(snapshots.views, hfm_vtk.read(tmp_path / "cloud.npz", dt=2 * seen.DT).views, strict=True):
        np.testing.assert_array_equal(packed.frames, view.frames)
        np.testing.assert_allclose(packed.times, 2 * view.times)


@pytest.mark.parametrize(
    ("entry", "options", "message"),
    [
        ({}, {"region": None}, "Bound it with --region"),
        ({}, {"region": (50, 60, 0, 1, 50, 60)}, "View 1 .* does not look at the region"),
        ({}, {"pixel_size": 1}, "Leave out --pixel-size"),
        ({}, {"dt": None}, "--dt"),
        ({}, {"axisymmetric": True}, "needs a round --region"),
        ({"backgound": "a.png"}, {}, "unknown key 'backgound'"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, entry, options, message):
    with pytest.raises(hfm_vtk.InputError, match=message):
        read(seen.write_views(tmp_path, CAMERAS[:1], **entry), **options)


def test_views_give_the_flow_in_depth(tmp_path):
    snapshots = read(seen.write_views(tmp_path, CAMERAS))
    hfm_vtk.fit(snapshots, 0.01, seen.DIFFUSIVITY, steps=500, progress=False).save(tmp_path / "flow.hfm")
    model, points = hfm_vtk.load(tmp_path / "flow.hfm", anyway=True), np.random.default_rng(0).uniform(-1, 1, (4000, 3))
    found = model.predict(points[seen.dye(points, 0.3) > 0.3], 0.3)["velocity"]
    assert np.sqrt(np.square(found - seen.VELOCITY).sum(1).mean()) < 0.12 * np.linalg.norm(seen.VELOCITY)
    assert len(model.views) == 3 and "3 views" in model.summary()


def pipe(tilt):
    """Frames through Poiseuille's flow of radius 14 about a tilted axis, at 1.6 pixels a frame there."""
    row, column = np.indices((48, 64)) - np.array([22.3, 32])[:, None, None]
    along, across = column * np.cos(tilt) + row * np.sin(tilt), row * np.cos(tilt) - column * np.sin(tilt)
    half = np.sqrt((14**2 - across**2).clip(0))
    squares = (across[..., None] ** 2 + (half[..., None] * np.linspace(0.025, 0.975, 20)) ** 2) / 14**2
    dye = [1 + np.sin((along[..., None] - 1.6 * (1 - squares) * time) / 5) for time in np.arange(-6, 7)]
    return np.float32(np.mean(dye, -1) * 2 * half), np.abs(across) < 14


def test_one_view_of_a_round_pipe_gives_its_flow_rate():
    frames, mask = pipe(0.1)
    snapshots = hfm_vtk.read(frames, pixel_size=1, dt=1, mask=mask, wall="mask", axisymmetric=True)
    along = np.array([np.cos(0.1), -np.sin(0.1), 0])
    assert abs(snapshots.axis.direction @ along) > np.cos(0.01)
    model = hfm_vtk.fit(snapshots, 5, 0, steps=900, progress=False, anyway=True)
    points = model.region.quadrature(6)
    points = points[np.abs(points[:, 0] - 32) < 20]
    assert np.mean(model.predict(points, 6)["velocity"] @ along) == pytest.approx(0.8, rel=0.08)


def test_dye_that_is_not_round_is_refused():
    frames = np.random.default_rng(0).random((6, 12, 12)).repeat(4, 1).repeat(4, 2)
    with pytest.raises(hfm_vtk.InputError, match="not mirrored"):
        hfm_vtk.read(frames, pixel_size=1, dt=1, axisymmetric=True)
