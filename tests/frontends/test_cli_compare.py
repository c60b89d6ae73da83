"""hfm-vtk compare, on references that differ from the model by a known amount."""

import json

import numpy as np
import pytest
import pyvista as pv
from cli_runs import Shell, save_series, unit_square
from exact_flows import stirred
from hypothesis import given, settings
from hypothesis import strategies as st

from hfm_vtk.data.reference import Reference
from hfm_vtk.model.comparison import compare


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd, model_2d):
    shell = Shell(tmp_path, monkeypatch, capfd)
    model_2d.save("flow.hfm")
    return shell


def errors_of(shell, mesh, options=""):
    name = "known" + {pv.MultiBlock: ".vtm", pv.PolyData: ".vtp", pv.ImageData: ".vti"}.get(type(mesh), ".vtu")
    mesh.save(name)
    return json.loads(shell.output_of(f"compare flow.hfm {name} --times 0.5 --json {options}"))


def test_each_times_mean_is_taken_off_and_uncovered_times_are_left_out(shell, model_2d):
    times, meshes = [0.2, 0.7, 3.0], []
    for time in times:
        mesh = unit_square()
        fields = model_2d.predict(mesh.points, min(time, 1))
        mesh["U"], mesh["p"], mesh["T"] = (
            2 * fields["velocity"],
            4 * fields["pressure"] + time,
            -fields["concentration"],
        )
        meshes.append(mesh)
    save_series("known", times, meshes)
    expected = {"velocity": 0.5, "pressure": 0.75, "concentration": 2, "times": 2, "coverage": 1}
    assert json.loads(shell.output_of("compare flow.hfm known.pvd --json")) == pytest.approx(expected, rel=1e-3)
    assert "velocity error       50.00%" in shell.output_of("compare flow.hfm known.pvd")


@pytest.mark.parametrize(
    ("location", "weights"), [("cell", [0.1, 0.9]), ("point", [0.1, 1, 0.9, 0.1, 1, 0.9])], ids=["cells", "points"]
)
def test_values_are_weighted_by_cell_size(shell, model_2d, location, weights):
    mesh = pv.RectilinearGrid([0, 0.1, 1], [0.2, 0.7], [0.0]).cast_to_unstructured_grid()
    found = model_2d.predict((mesh.cell_centers() if location == "cell" else mesh).points, 0.5)["velocity"]
    true = found.astype(float)
    true[0, 0] += 1
    getattr(mesh, f"{location}_data")["velocity"] = true
    expected = np.sqrt(weights[0] / ((true**2).sum(1) @ weights))
    assert errors_of(shell, mesh)["velocity"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("names", "options"),
    [(["u", "v"], ""), (["U (m/s)", "V (m/s)"], ""), (["Ux", "Uy"], ""), (["a", "b"], "--velocity-array a,b")],
)
def test_piv_is_compared_in_its_components_without_its_gaps(shell, model_2d, names, options):
    cloud = pv.PolyData(np.array([[0.2, 0.3, 0], [0.6, 0.5, 0], [0.7, 0.1, 0], [5, 5, 0]]))
    true = 2 * np.nan_to_num(model_2d.predict(cloud.points, 0.5)["velocity"], nan=99)
    true[0] = np.nan
    cloud.point_data.update(dict(zip(names, true.T)))
    assert errors_of(shell, cloud, options) == pytest.approx({"velocity": 0.5, "times": 1, "coverage": 0.75}, rel=1e-4)


def test_ghost_cells_boundary_patches_and_interpolated_point_values_do_not_count(shell, model_2d):
    inside, patch = unit_square(), pv.Line((0, 0, 0), (1, 0, 0))
    inside.cell_data["U"] = 2 * model_2d.predict(inside.cell_centers().points, 0.5)["velocity"]
    inside.cell_data["U"][:5] = 99
    inside.cell_data["vtkGhostType"] = (np.arange(inside.n_cells) < 5).astype(np.uint8)
    inside.point_data["U"] = np.ones((inside.n_points, 3))
    inside.point_data["p"] = 4 * model_2d.predict(inside.points, 0.5)["pressure"]
    patch.cell_data["U"] = np.ones((1, 3))
    errors = errors_of(shell, pv.MultiBlock([inside, patch]))
    assert (errors["velocity"], errors["pressure"]) == pytest.approx((0.5, 0.75), rel=1e-4)


def test_a_uniform_pressure_has_no_relative_error(shell, model_2d):
    image = pv.ImageData(dimensions=(4, 4, 1), spacing=(0.3, 0.3, 1))
    image.cell_data["velocity"] = 2 * model_2d.predict(image.cell_centers().points, 0.5)["velocity"][:, :2]
    image.cell_data["pressure"] = np.full(image.n_cells, 0.1)
    assert errors_of(shell, image) == pytest.approx({"velocity": 0.5, "times": 1, "coverage": 1}, rel=1e-4)


@pytest.mark.parametrize(
    ("arrays", "options", "named"),
    [
        (["p"], "", "--times"),
        (["p"], "--times 0,1", "--times"),
        (["p"], "--times 7", "wholly outside"),
        (["speed"], "--times 0", "'speed'"),
        (["p", "Pressure"], "--times 0", "--pressure-array"),
        (["p"], "--times 0 --velocity-array p", "--velocity-array"),
        (["p"], "--times 0 --concentration-array ink", "ink"),
    ],
)
def test_bad_input_is_one_line(shell, arrays, options, named):
    mesh = unit_square()
    mesh.point_data.update(dict.fromkeys(arrays, mesh.points[:, 0]))
    mesh.save("known.vtu")
    assert named in shell.refusal_of(f"compare flow.hfm known.vtu {options}")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(factor=st.floats(0.1, 10), level=st.floats(-1e5, 1e5), seed=st.integers(0, 99))
def test_a_scaled_flow_has_the_same_error_whatever_the_weights_and_pressure_level(model_2d, factor, level, seed):
    model, rng = stirred(model_2d), np.random.default_rng(seed)
    points, time = rng.uniform(0.1, 0.9, (20, 3)) * [1, 1, 0], rng.random()
    found = model.predict(points, time)
    true = {"velocity": factor * found["velocity"], "pressure": factor * found["pressure"] + level}
    errors = compare(model, [Reference(time, points, 10 ** rng.uniform(-9, -6, 20), true)]).errors
    assert errors == pytest.approx(dict.fromkeys(true, abs(1 - factor) / factor), abs=1e-3)
