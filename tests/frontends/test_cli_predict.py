"""hfm-vtk predict."""

from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
from cli_runs import Shell, save_series, unit_square


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd, model_2d):
    shell = Shell(tmp_path, monkeypatch, capfd)
    model_2d.save("flow.hfm")
    unit_square().save("square.vtu")
    return shell


def steps_of(path):
    reader = pv.get_reader(path)
    for time in reader.time_values:
        reader.set_active_time_value(time)
        yield time, reader.read()[0]


def test_the_default_is_a_grid_over_the_region_at_the_models_times(shell, model_2d):
    shell.output_of("predict flow.hfm --resolution 5 -o grid.pvd")
    steps = dict(steps_of("grid.pvd"))
    np.testing.assert_allclose(list(steps), model_2d.times)
    assert steps[1].dimensions == (5, 5, 1)
    np.testing.assert_allclose(steps[1].bounds, model_2d.region.bounds.ravel(), atol=1e-6)
    assert set(steps[1].point_data) == {"velocity", "pressure", "concentration", "velocity_uncertainty", "valid"}


def test_a_mesh_that_sticks_out_is_marked(shell, model_2d):
    unit_square().translate((0.5, 0, 0)).save("shifted.vtu")
    shell.output_of("predict flow.hfm --mesh shifted.vtu --times 0.25 --fields all -o out.vtu")
    flow = pv.read("out.vtu")
    assert 0 < flow["valid"].mean() < 1
    np.testing.assert_allclose(flow["vorticity"], model_2d.predict(flow.points, 0.25)["vorticity"], 1e-5)


def test_each_time_is_written_on_the_nearest_mesh_of_a_series(shell):
    save_series("moving", [0, 1], [unit_square(3), unit_square(4)])
    shell.output_of("predict flow.hfm --mesh moving.pvd --times 0.9,0.1,0.4 -o out.pvd")
    assert [(time, mesh.n_points) for time, mesh in steps_of("out.pvd")] == [(0.1, 9), (0.4, 9), (0.9, 16)]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("flow.hfm --times 0.5,1.5 -o out.pvd", "1.5 is outside"),
        ("flow.hfm --times soon -o out.pvd", "--times"),
        ("flow.hfm --times nan -o out.pvd", "--times"),
        ("flow.hfm --mesh millimetres.vtu -o out.pvd", "millimetres.vtu lies wholly outside"),
        ("flow.hfm --mesh lost.vtu -o out.pvd", "lost.vtu"),
        ("flow.hfm --mesh square.vtu --resolution 4 -o out.pvd", "--resolution"),
        ("flow.hfm --resolution 0 -o out.pvd", "resolution"),
        ("flow.hfm --mesh square.vtu --times 0 -o square.vtu", "overwrite the input"),
        ("flow.hfm -o link.npz", "overwrite the input"),
        ("square.vtu -o out.pvd", "square.vtu"),
    ],
)
def test_bad_input_is_one_line(shell, line, named):
    unit_square().translate((1, 1, 0)).scale(1000).save("millimetres.vtu")
    Path("link.npz").symlink_to("flow.hfm")
    assert named in shell.refusal_of(f"predict {line}")
