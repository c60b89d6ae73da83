"""Walls that move, and walls that the fluid slides along."""

import numpy as np
import pytest
import pyvista as pv
from exact_flows import pools_of
from small_fits import as_shipped
from stand_ins import box, circle, snapshots_on

import hfm_vtk
from hfm_vtk.files.conditions import read_geometry, with_conditions
from hfm_vtk.files.packed import write_packed
from hfm_vtk.files.writing import write_series
from hfm_vtk.synthetic import exact
from hfm_vtk.training.tuning import networks

TIMES = np.linspace(0, 1, 11)


def saved(folder, at, times=TIMES):
    write_series(folder / "wall.pvd", times, lambda step: at(times[step]), [])
    return folder / "wall.pvd"


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_wall_that_turns_and_swells_has_that_velocity(tmp_path, dimension):
    shape = circle(0.5) if dimension == 2 else pv.Sphere(radius=0.5)
    wall = saved(tmp_path, lambda t: shape.scale(1 + t * t / 2).rotate_z(np.degrees(t)))
    [(points, times, velocity, _)] = with_conditions(snapshots_on(box(*[-1, 1] * dimension), TIMES), wall=wall).known
    assert (times.min(), times.max()) == (0, 1)
    assert np.linalg.norm(points, axis=1) == pytest.approx(0.5 + times**2 / 4, rel=0.02)
    np.testing.assert_allclose(
        velocity, np.cross([0, 0, 1], points) + points * (times / (1 + times**2 / 2))[:, None], atol=0.01
    )


def test_a_series_that_stands_still_is_a_wall_at_rest(tmp_path):
    [known] = with_conditions(snapshots_on(box(-1, 1, -1, 1)), wall=saved(tmp_path, lambda _: circle(0.5))).known
    assert known.times is None


def test_a_moving_wall_is_never_taken_for_its_first_step(tmp_path):
    snapshots = snapshots_on(box(-1, 1, -1, 1))
    with pytest.raises(hfm_vtk.InputError, match="other points at each time"):
        with_conditions(snapshots, wall=saved(tmp_path, lambda t: circle(0.5, points=20 + round(10 * t))))
    wall = saved(tmp_path, lambda t: circle(0.5 + t / 10), TIMES[:6])
    with pytest.raises(hfm_vtk.InputError, match="--time-range"):
        with_conditions(snapshots, wall=wall)
    with pytest.raises(hfm_vtk.InputError, match="has to stand still"):
        read_geometry(wall, "wall")


@as_shipped(networks)
def test_a_shaken_plate_fixes_the_flow_where_there_is_no_dye(tmp_path):
    flow, plate = exact.over_a_shaken_plate(), pv.Line((-1, 0, 0), (2, 0, 0), resolution=30)
    wall = saved(tmp_path, lambda t: plate.translate((np.sin(4 * t) / 4, 0, 0)), exact.TIMES)
    snapshots = hfm_vtk.Snapshots.from_arrays(exact.TIMES, exact.POINTS, flow.concentration())
    model = hfm_vtk.fit(snapshots, wall=wall, steps=300, progress=False, anyway=True, **flow.keywords)
    assert flow.errors(model.predict)[0] < 0.08


def test_a_wall_with_slip_stops_only_the_flow_through_it(tmp_path):
    write_packed(tmp_path / "cloud.npz", with_conditions(snapshots_on(box(-1, 1, -1, 1)), slip_wall=circle(0.5)))
    pools = pools_of(hfm_vtk.read(tmp_path / "cloud.npz"))
    wall, (inputs, _, values) = pools.observations[1], pools.tables[1][0].table
    (t, x, y), values = inputs.T, values / networks.SLIP_WEIGHT
    assert np.abs(wall.misfit(np.array([-y, x, t]), values.T)).max() < 0.03
    np.testing.assert_allclose(wall.misfit(np.array([x, y, t]), values.T), [x, y], atol=0.03)
