import json
import zipfile

import numpy as np
import pytest
from exact_flows import stirred

import hfm_vtk
from hfm_vtk.model.outputs import FIELDS


def inside(model, count=200):
    return np.pad(
        np.random.default_rng(0).uniform(0.1, 0.9, (count, model.dimension)), ((0, 0), (0, 3 - model.dimension))
    )


@pytest.fixture(params=["model_2d", "model_3d"])
def model(request):
    return request.getfixturevalue(request.param)


def test_a_saved_model_gives_the_same_fields(model, tmp_path):
    model.save(tmp_path / "flow.hfm")
    loaded = hfm_vtk.load(tmp_path / "flow.hfm")
    assert [path.name for path in tmp_path.iterdir()] == ["flow.hfm"]
    assert loaded.describe() == model.describe()
    np.testing.assert_equal(loaded.predict(inside(model), 0.3), model.predict(inside(model), 0.3))


def test_derived_fields_are_the_derivatives_of_the_velocity(model):
    model = stirred(model)
    points, step = inside(model), 5e-4
    fields = model.predict(points, 0.4)
    gradient = np.zeros((len(points), 3, 3))
    for j, move in enumerate(step * np.eye(3)[: model.dimension]):
        ahead, behind = (model.predict(points + sign * move, 0.4, "velocity")["velocity"] for sign in (1, -1))
        gradient[:, :, j] = (ahead - behind) / (2 * step)
    assert abs(gradient).max() > 0.2
    np.testing.assert_allclose(fields["velocity_gradient"], gradient, atol=1e-2)
    spin = gradient - gradient.swapaxes(1, 2)
    strain = gradient + gradient.swapaxes(1, 2)
    np.testing.assert_allclose(fields["vorticity"], np.c_[spin[:, 2, 1], spin[:, 0, 2], spin[:, 1, 0]], atol=2e-2)
    np.testing.assert_allclose(fields["q_criterion"], (spin**2 - strain**2).sum((1, 2)) / 8, atol=2e-2)


def test_the_pressure_has_mean_zero_whatever_is_asked_for(model):
    points = model.region.draw(100_000, np.random.default_rng(0))[0]
    pressure = model.predict(points, 0.7, "pressure")["pressure"]
    assert abs(pressure.mean()) < 0.02 * pressure.std()
    np.testing.assert_allclose(model.predict(points[:1], 0.7)["pressure"], pressure[:1], atol=1e-5)


@pytest.mark.parametrize(
    ("point", "time"), [([3, 0.5, 0], 0.5), ([0.5, 0.5, 3], 0.5), ([np.nan] * 3, 0), ([0] * 3, 1.1)]
)
def test_fields_are_nan_where_there_was_no_data(model, point, time):
    fields = model.predict([point], time)
    assert fields.pop("valid") == [0]
    assert all(np.isnan(values).all() for values in fields.values())


def test_the_edges_of_the_data_are_valid(model):
    for time in model.times[[0, -1]]:
        fields = model.predict([[0, 0, 0], [1, 1, model.dimension - 2]], time)
        assert fields["valid"].all()
        assert all(np.isfinite(values).all() for values in fields.values())


def test_no_points_give_empty_fields(model):
    for name, values in model.predict(np.empty((0, 3)), 0.5).items():
        assert values.shape == (0, *FIELDS[name].shape)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([[0, 0]], 0), r"\(n, 3\)"),
        (("mesh", 0), "sample"),
        (([[0] * 3], [0, 1]), "one number"),
        (([[0] * 3], 0, "u"), "velocity"),
    ],
)
def test_bad_questions_get_a_remedy(model_2d, arguments, words):
    with pytest.raises(hfm_vtk.InputError, match=words):
        model_2d.predict(*arguments)


def rewritten(source, path, change):
    with np.load(source) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        np.savez(file, **{**arrays, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda header, _: header.update(version=99), "newer"),
        (lambda header, _: header.update(format="other"), "not an hfm-vtk model"),
        (lambda _, arrays: arrays.pop("windows/0/networks/flow/2"), "damaged"),
        (lambda _, arrays: arrays["windows/0/networks/dye/1"].fill(np.nan), "damaged"),
        (lambda _, arrays: arrays.update(times=np.array([print], object)), "damaged"),
    ],
)
def test_altered_files_are_refused(model_file, tmp_path, change, words):
    with pytest.raises(hfm_vtk.InputError, match=words):
        hfm_vtk.load(rewritten(model_file, tmp_path / "other.hfm", change))


def test_cut_foreign_and_missing_files_are_refused(model_file, tmp_path):
    path = tmp_path / "flow.hfm"
    with pytest.raises(hfm_vtk.InputError, match="Check the path"):
        hfm_vtk.load(path)
    whole = model_file.read_bytes()
    for length in (3, len(whole) // 2, len(whole) - 30):
        path.write_bytes(whole[:length])
        with pytest.raises(hfm_vtk.InputError, match="cut off"):
            hfm_vtk.load(path)
    with zipfile.ZipFile(path, "w") as other:
        other.writestr("notes.txt", "")
    with pytest.raises(hfm_vtk.InputError, match="not an hfm-vtk model"):
        hfm_vtk.load(path)
