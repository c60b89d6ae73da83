"""Walls, measured velocities, cuts and steady data, as `read` gives them."""

import json
import subprocess
import sys

import numpy as np
import pytest
import pyvista as pv
from cli_runs import Shell, save_dye
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import box, circle, shuffled, snapshots_on

import hfm_vtk
from hfm_vtk import InputError
from hfm_vtk.files.conditions import with_conditions
from hfm_vtk.geometry.region import Region
from hfm_vtk.geometry.shapes import mesh as mesh_shape

NAN = np.nan
SQUARE = snapshots_on(box(0, 1, 0, 1, points=21), [0, 1, 2])
CUBE = snapshots_on(box(0, 1, 0, 1, 0, 1, points=11), [0, 1, 2])
RING = circle(0.25, (0.5, 0.5, 0))


def known(snapshots, **conditions):
    (found,) = with_conditions(snapshots, **conditions).known
    return found


@pytest.mark.parametrize(
    "wall",
    [RING, RING.extrude((0, 0, -1), capping=True), pv.Circle(radius=0.25).translate((0.5, 0.5, 0)), [RING, RING]],
    ids=["curve", "side surface", "disc", "twice"],
)
def test_every_form_of_a_2d_wall(wall):
    points, times, velocity, _ = known(SQUARE, wall=wall)
    assert np.linalg.norm(points - [0.5, 0.5, 0], axis=1) == pytest.approx(0.25, abs=1e-3)
    assert points.mean(0) == pytest.approx([0.5, 0.5, 0], abs=1e-3)
    assert times is None
    assert not velocity.any()
    assert not SQUARE.known


def test_a_long_graded_stl_is_cut_and_covered_evenly(tmp_path):
    graded = pv.RectilinearGrid(np.r_[-500, np.linspace(0, 0.1, 100), 500], np.linspace(-0.1, 1.1, 60), [0.0])
    graded.extract_surface(algorithm=None).save(tmp_path / "floor.stl")
    snapshots = with_conditions(CUBE, wall=tmp_path / "floor.stl")
    points = snapshots.known[0].points
    assert (
        pytest.approx(np.tile([0, 0.25, 0.5, 1], (2, 1)), abs=0.02)
        == np.quantile(points[:, :2], [0, 0.25, 0.5, 1], axis=0).T
    )
    assert 10_000 < len(points) <= 100_000
    assert tmp_path / "floor.stl" in snapshots.sources


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"wall": RING.scale(1000)}, "units"),
        ({"wall": RING.scale(0.001)}, "units"),
        ({"wall": RING.translate((0, 0, 1))}, "wholly outside"),
        ({"wall": box(0, 1, 0, 1)}, "wall alone"),
        ({"wall": box(0, 1, 0, 1, 0, 1)}, "solid cells"),
        ({"wall": pv.PolyData(RING.points)}, "no cells"),
        ({"region": (2, 3, 0, 1)}, "wholly outside"),
        ({"region": (0, 1, 0, 1, 2, 3)}, "wholly outside"),
        ({"region": (1, 0, 0, 1)}, "lower number"),
        ({"region": (0, 1, 0)}, "xmin,xmax"),
        ({"region": pv.Line()}, "open"),
        ({"time_range": (5, 6)}, "wholly outside"),
        ({"time_range": (0.5, 1.5)}, "only one snapshot"),
        ({"velocity": {"points": [[5, 5], [6, 6]], "velocity": [[1, 0], [1, 0]]}}, "wholly outside"),
        ({"velocity": SQUARE.mesh(0)}, "--velocity-array"),
    ],
)
def test_refusals(conditions, message):
    with pytest.raises(InputError, match=message):
        with_conditions(SQUARE, **conditions)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.sampled_from([SQUARE, CUBE]), st.lists(st.integers(-2, 3), min_size=3, max_size=3), st.integers(5, 9))
def test_bounds_cut_samples_and_region(snapshots, lows, width):
    bounds = np.array([[low, low + width] for low in lows]) / 10
    bounds[2, 0] *= snapshots.dimension == 3
    cut = with_conditions(snapshots, region=bounds.ravel(), time_range=(1, 7))
    points, values = snapshots[1][1:]
    inside = ((points >= bounds[:, 0] - 1e-9) & (points <= bounds[:, 1] + 1e-9)).all(1)
    assert cut.times.tolist() == [1, 2]
    assert np.array_equal(cut[0].concentration, values[inside])
    assert cut[0].points is cut[1].points
    region = Region.from_arrays(cut.region.to_arrays())
    assert np.array_equal(region.contains(points, 1.5), inside)
    assert not region.contains(points, 0.5).any()
    assert region.bounds == pytest.approx(np.array(cut.describe()["bounds"]), abs=1e-5)
    assert region.quadrature(1).mean(0) == pytest.approx(region.bounds.mean(1), abs=0.01)


@pytest.mark.parametrize(("snapshots", "outline"), [(SQUARE, circle), (CUBE, pv.Icosphere)], ids=["2D", "3D"])
def test_closed_outlines_cut_and_one_within_another_is_a_hole(snapshots, outline):
    centre = snapshots.region.bounds.mean(1)
    shell = pv.MultiBlock([shuffled(outline(radius=radius).translate(centre), 0) for radius in (0.44, 0.235)])
    cut = with_conditions(snapshots, region=shell)
    radii = np.linalg.norm(snapshots[0].points - centre, axis=1)
    assert np.array_equal(cut[0].points, snapshots[0].points[(radii > 0.235) & (radii < 0.44)])
    drawn = np.linalg.norm(cut.region.draw(2000, np.random.default_rng(0))[0] - centre, axis=1)
    assert [drawn.min(), drawn.max()] == pytest.approx([0.235, 0.44], abs=0.005)


def test_bounds_cut_a_tilted_plane():
    tilted = snapshots_on(box(0, 1, 0, 1, points=21).rotate_y(-30), [0, 1], region=(-np.inf, np.inf, 0, 1, 0, 0.25))
    assert tilted.counts.tolist() == [21 * 11] * 2
    assert tilted.region.size(0) ** 2 == pytest.approx(0.5, rel=0.01)


THREE = [[0.1, 0.2], [0.3, 0.4], [0.5, 0.7]]


@pytest.mark.parametrize(
    ("arrays", "times", "u"),
    [
        ({"points": THREE, "velocity": [[1, 0, 0], [2, 0, 0], [3, 0, 0]]}, None, [1, 2, 3]),
        ({"points": THREE, "times": [0, 1, 9], "u": [1, 2, 3], "v": [0, NAN, 0]}, [0, 1], [1, 2]),
        (
            {"points": THREE, "t": [0, 2], "velocity": np.arange(12).reshape(2, 3, 2)},
            [0, 0, 0, 2, 2, 2],
            range(0, 12, 2),
        ),
        ({"x": 0.5, "y": 0.5, "time": [0, 0.5, 1], "u": [4, NAN, 6]}, [0, 1], [4, 6]),
        ({"points": [[0.5, 0.5, 0]], "velocity": [[7, 8, 0]]}, None, [7, 7]),
    ],
    ids=["always", "rows", "probes", "one probe", "one value"],
)
def test_measured_arrays(arrays, times, u, tmp_path):
    np.savez(tmp_path / "probes.npz", **arrays)
    for source in arrays, tmp_path / "probes.npz":
        found = known(SQUARE, velocity=source)
        assert (found.times if times is None else found.times.tolist()) == times
        assert found.velocity[:, 0].tolist() == list(u)


@pytest.mark.parametrize("components", [2, 3])
def test_a_piv_plane_leaves_its_third_component_unknown(components):
    plane = pv.ImageData(dimensions=(5, 5, 1), spacing=(0.5, 0.25, 1), origin=(0, 0, 0.5))
    plane["U"], plane["p"], plane["pressure"] = (plane.points * [1, 2, 0])[:, :components], *np.ones((2, 25))
    plane.field_data["TimeValue"] = [1.5]
    points, times, velocity, _ = known(CUBE, velocity=plane)
    assert times.tolist() == [1.5] * 15
    assert np.array_equal(velocity, points * [1, 2, NAN], equal_nan=True)


def test_a_steady_snapshot_needs_no_time_and_holds_always():
    with pytest.raises(InputError, match="--steady"):
        hfm_vtk.read(SQUARE.mesh(0))
    steady = hfm_vtk.read(SQUARE.mesh(0), steady=True, region=(0, 0.5, 0, 1))
    assert steady.steady
    assert steady.describe()["time_step"] is None
    assert Region.from_arrays(steady.region.to_arrays()).contains(steady[0].points, -40).all()
    assert steady.region.draw(9, np.random.default_rng(0))[0][:, 0].max() < 0.5


def test_a_packed_file_keeps_the_conditions_and_needs_no_vtk(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    save_dye(times=(2.0, 2.1, 2.2, 2.3))
    RING.save("wall.vtp")
    (tmp_path / "probe.csv").write_text("time,x,y,u,v\n2.15,0.1,0.2,3,4\n2.0,0.1,0.2,5,6\n2.2,0.1,0.2,7,\n")
    shell.output_of("pack dye.pvd -o c.npz --wall wall.vtp --velocity probe.csv --region -1,.75,0,1 --time-range 2.1,3")
    script = (
        "import hfm_vtk, json, sys; s = hfm_vtk.read('c.npz', t0=0, region=(0, 0.5, 0, 1)); wall, probe = s.known\n"
        "print(json.dumps([*wall.points.max(0), *probe.times, *probe.velocity[:, 0], 'vtkmodules' in sys.modules]))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert json.loads(printed) == pytest.approx([0.5, 0.75, 0, 0.05, 0.1, 3, 7, False], abs=1e-3)
    assert json.loads(shell.output_of("info c.npz --json"))["bounds"][0] == [0, 0.75]


def test_search_indexes_of_moving_meshes_stay_within_their_budget(monkeypatch):
    monkeypatch.setattr(mesh_shape, "INDEX_BYTES", 0)
    meshes = [SQUARE.mesh(step % 3).translate((step, 0, 0)) for step in range(8)]
    region = hfm_vtk.read(meshes, dt=1).region
    for step in range(8):
        assert region.contains(np.array([[step + 0.5, 0.5, 0], [step + 1.5, 0.5, 0]]), step).tolist() == [True, False]
    assert len(mesh_shape._INDEXES) <= 2
