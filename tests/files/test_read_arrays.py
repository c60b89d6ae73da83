"""Plain HDF5 and MATLAB files."""

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat
from series_files import TIMES, assert_dye, dye, refusal

from hfm_vtk import read
from hfm_vtk.data import store
from hfm_vtk.files.readers.arrays import hdf5_arrays
from hfm_vtk.files.sources import read_meshes
from hfm_vtk.meshes.references import references_in

POINTS = np.random.default_rng(0).random((30, 3))
VALUES = np.array([dye(POINTS, time) for time in TIMES])
AXES = dict(zip("xyz", POINTS.T))


def saved(folder, arrays, name="dye.h5"):
    with h5py.File(folder / name, "w") as file:
        file.update(arrays)
    return folder / name


def saved_by_matlab(path, arrays, version):
    if version == "5":
        savemat(path, arrays, do_compression=True)
        return path
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({name: np.atleast_2d(array).T for name, array in arrays.items()})
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


@pytest.mark.parametrize(
    "arrays",
    [
        {"time": TIMES, "c": VALUES, "note": "text", **AXES},
        {"run/t": TIMES, "mesh/coordinates": POINTS.T, "fields/smoke": VALUES.T},
        {"t": TIMES, "points": POINTS, **{f"c/{10 * step}": VALUES[step] for step in range(3)}},
        {"t": TIMES, "points": POINTS, **{f"dye_{step}": VALUES[step] for step in range(3)}},
        {f"step{k}/{name}": v for k in range(3) for name, v in {"time": TIMES[k], "c": VALUES[k], **AXES}.items()},
        {"table": np.rec.fromarrays([np.repeat(TIMES, 30), *np.tile(POINTS.T, 3), VALUES.ravel()], names="t,x,y,z,c")},
    ],
)
def test_layouts_of_hdf5(tmp_path, arrays):
    assert_dye(read(saved(tmp_path, arrays)), 30, 3)


def test_times_in_attributes(tmp_path):
    path = saved(tmp_path, {"points": POINTS, **{f"Step#{step}/c": VALUES[step] for step in range(3)}})
    assert "--dt" in refusal(path)
    with h5py.File(path, "a") as file:
        for step, time in enumerate(TIMES):
            file[f"Step#{step}"].attrs["Time"] = time
    assert_dye(read(path), 30, 3)


def test_numbered_species_are_not_steps(tmp_path):
    path = saved(tmp_path, {"t": TIMES, "c1": -VALUES, "c2": VALUES, "c3": VALUES * 2, **AXES})
    assert_dye(read(path, array="c2"), 30, 3)


def test_steps_load_one_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    sizes, unpacked = [], hdf5_arrays.unpacked
    monkeypatch.setattr(hdf5_arrays, "unpacked", lambda values, a: sizes.append(values.size) or unpacked(values, a))
    assert_dye(read(saved(tmp_path, {"t": TIMES, "c": VALUES, **AXES})), 30, 3)
    assert max(sizes) == 30


def test_frames_without_coordinates(tmp_path):
    frames = np.random.default_rng(0).integers(200, size=(3, 4, 5))
    path = saved(tmp_path, {"t": TIMES, "images": frames})
    assert "--pixel-size" in refusal(path)
    snapshots = read(path, pixel_size=2)
    assert snapshots.times.tolist() == TIMES
    assert np.array_equal(snapshots[1].concentration, frames[1, ::-1].ravel())


@pytest.mark.parametrize("shape", [(3, 30), (3, 10**5, 10**5)])
def test_unwritten_values_are_refused(tmp_path, shape):
    path = saved(tmp_path, {"t": TIMES, **AXES})
    with h5py.File(path, "a") as file:
        file.create_dataset("c", shape, float, chunks=(1, 30, 1)[: len(shape)])[
            (slice(2), slice(30), 0)[: len(shape)]
        ] = 1
    assert "not all stored" in refusal(path)


def test_links_to_other_files_are_not_followed(tmp_path):
    other = saved(tmp_path, {"c": VALUES}, "other.h5")
    assert "do not fit" in refusal(saved(tmp_path, {"t": TIMES, "c": h5py.ExternalLink(str(other), "c"), **AXES}))


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.sampled_from(["5", "7.3"]), st.sampled_from([3, 4, 30]), st.booleans(), st.booleans())
def test_the_original_layout(tmp_path_factory, version, count, repeated, solid):
    points = POINTS[:count] * [1, 1, solid and count > 3]
    times = [0.0, 0.1, 0.3, 0.4]
    values = np.array([dye(points, time) for time in times]).T
    arrays = {f"{a}_star": np.tile(v[:, None], 4 if repeated else 1) for a, v in zip("xyz", points.T) if v.any()}
    arrays.update(t_star=np.c_[times], C_star=values, U_star=2 * values, V_star=3 * values, P_star=4 * values)
    path = saved_by_matlab(tmp_path_factory.mktemp("mat") / "flow.mat", arrays, version)
    assert_dye(read(path), count, 2 + points[:, 2].any(), times)
    (reference,) = references_in(read_meshes(path)[1], 0.1, {}, "flow.mat")
    assert np.array_equal(reference.fields["velocity"][:, :2], values[:, 1:2] * [2, 3])
    assert np.array_equal(reference.fields["pressure"], 4 * values[:, 1])


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize("as_vectors", [True, False])
def test_a_square_matlab_grid_and_a_cut_file(tmp_path, version, as_vectors):
    x, y = np.meshgrid([0.0, 1, 2], [0.0, 2, 4])
    values = np.stack([dye(np.stack([x, y, 0 * x], -1), time) for time in TIMES], -1)
    arrays = {"t": TIMES, "x": x[0] if as_vectors else x, "y": y[:, 0] if as_vectors else y, "c": values, "p": values}
    path = saved_by_matlab(tmp_path / "grid.mat", arrays, version)
    assert_dye(read(path), 9, 2)
    path.write_bytes(path.read_bytes()[:-20])
    assert "damaged" in refusal(path)


def test_a_matlab_cube_is_in_meshgrid_order(tmp_path):
    axes = {"x": np.arange(3.0), "y": np.arange(3.0) / 2, "z": np.arange(3.0) / 3}
    points = np.stack(np.meshgrid(*axes.values()), -1)
    arrays = {"t": TIMES, "c": np.stack([dye(points, time) for time in TIMES], -1), **axes}
    assert_dye(read(saved_by_matlab(tmp_path / "cube.mat", arrays, "5")), 27, 3)
