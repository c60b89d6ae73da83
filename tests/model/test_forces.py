"""Wall shear and forces, against flows for which they are known exactly."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista as pv
from cli_runs import Shell
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import TIMES, VISCOSITY, box, circle, shuffled, stand_in

import hfm_vtk
from hfm_vtk import InputError

FLOOR = pv.Line((-50, 0, 0), (50, 0, 0), resolution=200)


def channel(mesh):
    """Poiseuille flow between y = 0 and y = 1, for x from 0 to 4."""
    return stand_in(mesh, lambda x, y, z, t: (y * (1 - y), 0, 0), lambda x, y, z, t: -2 * VISCOSITY * x)


def stokes_velocity(x, y, z, t):
    r = np.sqrt(x * x + y * y + z * z)
    radial = 0.75 * x * (r**-5 - r**-3)
    return 1 - 0.75 / r - 0.25 / r**3 + radial * x, radial * y, radial * z


@pytest.fixture(scope="module")
def stokes():
    pressure = lambda x, y, z, t: -1.5 * VISCOSITY * x / np.maximum(x * x + y * y + z * z, 0.5) ** 1.5  # noqa: E731
    return stand_in(box(-3, 3, -3, 3, -3, 3), stokes_velocity, pressure)


@settings(derandomize=True, deadline=None, max_examples=4)
@given(st.integers(0, 1000))
def test_stokes_drag_whichever_way_the_cells_face(stokes, seed):
    forces = stokes.forces(shuffled(pv.Icosphere(nsub=4), seed), [0.5])
    assert forces.pressure[0] / (np.pi * VISCOSITY) == pytest.approx([2, 0, 0], abs=0.02)
    assert forces.viscous[0] / (np.pi * VISCOSITY) == pytest.approx([4, 0, 0], abs=0.02)


def test_shear_on_a_sphere(stokes):
    sphere = stokes.sample(shuffled(pv.Sphere(radius=1, theta_resolution=40, phi_resolution=40), 0), 0.5)
    expected = 1.5 * VISCOSITY * ([1, 0, 0] - sphere.points * sphere.points[:, :1])
    assert sphere["wall_shear_stress"] == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("mesh", "wall", "depth"),
    [
        (box(0, 4, 0, 1), FLOOR, 1),
        (box(0, 4, 0, 1), pv.Line((9e3, 0, 0), (-9e3, 0, 0)), 1),
        (box(0, 4, 0, 1, 0, 0.1), FLOOR.extrude((0, 0, 0.1), capping=False), 1),
        (box(0, 4, 0, 1), FLOOR.extrude((0, 0, 5), capping=False), 1),
        (box(0, 4, 0, 1, 0, 2), pv.Plane(direction=(0, 1, 0), i_size=900, j_size=900), 2),
        (pv.PolyData(box(0, 4, 0.01, 0.99, points=50).points), FLOOR, 1),
    ],
    ids=["curve", "one long segment", "slab", "extruded from the plane", "3D", "cloud"],
)
def test_a_long_wall_is_cut_to_the_region(mesh, wall, depth):
    forces = channel(mesh).with_pressure(2, (0, 0.5, 0)).forces(wall, [0.5])
    assert forces.viscous[0] == pytest.approx([2 * VISCOSITY * 4 * depth, 0, 0], rel=0.01, abs=1e-6)
    assert forces.pressure[0] == pytest.approx([0, 2 * VISCOSITY * 16 * depth, 0], rel=0.01, abs=1e-6)


def test_both_walls_of_a_channel_are_dragged_downstream():
    walls = pv.MultiBlock([FLOOR, pv.MultiBlock([FLOOR.translate((0, 1, 0)), None])])
    sampled = channel(box(0, 4, 0, 1)).sample(walls, 0.5)
    for wall in sampled[0], sampled[1][0]:
        inside = (wall.points[:, 0] >= 0) & (wall.points[:, 0] <= 4)
        assert np.array_equal(wall["valid"], inside)
        assert wall["wall_shear_stress"][inside] == pytest.approx(np.tile([VISCOSITY, 0, 0], (9, 1)), abs=1e-6)
        assert np.isnan(wall["wall_shear_stress"][~inside]).all()


def test_a_wall_that_is_rounder_than_the_mesh_is_valid():
    model = stand_in(pv.Disc(inner=1, outer=2, r_res=60, c_res=24), pressure=lambda x, y, z, t: x)
    assert not model.predict(circle(2).points, 0)["valid"].all()
    assert model.sample(circle(2), 0)["valid"].all()
    assert model.sample(circle(2), 0, "valid")["valid"].all()
    assert model.force(circle(2), 0) == pytest.approx([4 * np.pi, 0, 0], abs=0.01)


@pytest.mark.parametrize(
    ("radius", "dye", "sign"),
    [
        (0.5, lambda x, y, z, t: t, -1),
        (1.8, lambda x, y, z, t: t, 1),
        (0.5, lambda x, y, z, t: t * (x * x + y * y < 0.25), 1),
        (1.8, lambda x, y, z, t: t * (x * x + y * y > 3.24), -1),
    ],
    ids=["small body", "large vessel", "dye inside", "dye outside"],
)
def test_the_side_where_the_region_covers_both(radius, dye, sign):
    model = stand_in(box(-2, 2, -2, 2), pressure=lambda x, y, z, t: x, dye=dye)
    assert model.force(shuffled(circle(radius), 1), 0) == pytest.approx([sign * np.pi * radius**2, 0, 0], abs=0.01)


def test_averages_of_a_shear_that_reverses():
    model = stand_in(box(0, 4, 0, 1), lambda x, y, z, t: (y * (x / 4 + np.cos(2 * np.pi * t)), 0, 0))
    wall = replace(model, times=np.linspace(0, 1, 201)).average_shear(pv.Line((0, 0, 0), (4, 0, 0), resolution=2))
    half = 2 / np.pi * (np.sqrt(0.75) + 0.5 * np.arcsin(0.5))
    assert wall["mean_wall_shear_stress"][:, 0] / VISCOSITY == pytest.approx([0, 0.5, 1], abs=1e-3)
    assert wall["mean_wall_shear_magnitude"] / VISCOSITY == pytest.approx([2 / np.pi, half, 1], abs=1e-3)
    assert wall["oscillatory_shear_index"] == pytest.approx([0.5, (1 - 0.5 / half) / 2, 0], abs=1e-3)
    assert np.nanmax(model.average_shear(FLOOR, (0, 0.2))["oscillatory_shear_index"]) < 1e-9


def test_only_walls_have_shear():
    model = channel(box(0, 4, 0, 1))
    assert "wall_shear_stress" not in model.sample(box(0, 4, 0, 1), 0).point_data
    assert "wall_shear_stress" not in model.predict(FLOOR.points, 0)
    assert model.sample(FLOOR, 0, "wall_shear_stress").point_data.keys()[-1] == "wall_shear_stress"
    with pytest.raises(InputError, match="not a wall"):
        model.sample(box(0, 4, 0, 1), 0, "wall_shear_stress")
    with pytest.raises(InputError, match="outside the model's span"):
        model.force(FLOOR, TIMES[-1] + 1)


def test_density_and_reference_scale_and_shift_the_pressure_and_are_saved(model_2d, tmp_path):
    points = np.array([[0.2, 0.3, 0], [0.7, 0.6, 0]])
    plain = model_2d.predict(points, 0.5)["pressure"]
    model_2d.with_pressure(1000).with_pressure(pressure_reference=(0.2, 0.3)).save(tmp_path / "water.hfm")
    water = hfm_vtk.load(tmp_path / "water.hfm")
    assert water.predict(points, 0.5)["pressure"] == pytest.approx(1000 * (plain - plain[0]), abs=1e-3)
    assert np.array_equal(model_2d.predict(points, 0.5)["pressure"], plain)
    for wrong in {"density": 0}, {"density": np.nan}, {"pressure_reference": (5, 5, 0)}, {"pressure_reference": [1]}:
        with pytest.raises(InputError, match=r"density|reference"):
            model_2d.with_pressure(**wrong)


def test_the_commands(model_2d, model_file, tmp_path, monkeypatch, capfd):
    shell, wall = Shell(tmp_path, monkeypatch, capfd), circle(0.2, (0.5, 0.5, 0))
    wall.save("wall.vtp")
    wall.scale(1000).save("millimetres.vtp")
    shell.output_of("forces --wall wall.vtp -o f.csv --times 0.5,0.2 --density 3 --speed 2 --size 0.4", model_file)
    row = np.genfromtxt("f.csv", delimiter=",", names=True)[1]
    force = model_2d.force(wall, 0.5)
    assert [row["time"], row["force_x"], row["pressure_y"] + row["viscous_y"]] == pytest.approx([0.5, *3 * force[:2]])
    assert [row["drag_coefficient"], row["lift_coefficient"]] == pytest.approx(force[:2] / 0.8)

    shell.output_of("shear --wall wall.vtp -o mean.vtu --time-range 0.5,0.5", model_file)
    shell.output_of("predict --mesh wall.vtp -o now.vtu --times 0.5 --fields all --density 2", model_file)
    assert pv.read("now.vtu")["wall_shear_stress"] == pytest.approx(2 * pv.read("mean.vtu")["mean_wall_shear_stress"])
    assert "units" in shell.refusal_of("forces --wall millimetres.vtp -o f.csv", model_file)
    assert "--size" in shell.refusal_of("forces --wall wall.vtp -o f.csv --speed 1", model_file)
    assert "not a wall" in shell.refusal_of("predict -o grid.vtu --fields wall_shear_stress", model_file)
