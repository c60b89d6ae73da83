"""NumPy archives and the packed cloud."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from series_files import TIMES, assert_dye, box, dye, refusal, write_series

from hfm_vtk import InputError, read
from hfm_vtk.data import store
from hfm_vtk.files.packed import write_packed
from hfm_vtk.files.readers.arrays import archive
from hfm_vtk.files.sources import read_meshes

POINTS = np.random.default_rng(0).random((40, 3))
VALUES = np.array([dye(POINTS, time) for time in TIMES])
AXES = dict(zip("xyz", POINTS.T))


def saved(folder, name="dye.npz", **arrays):
    np.savez(folder / name, **arrays)
    return folder / name


@pytest.mark.parametrize("coordinates", [AXES, {"points": POINTS}, {a.upper(): v[:, None] for a, v in AXES.items()}])
def test_fixed_points(tmp_path, coordinates):
    path = saved(tmp_path, t=TIMES, T=VALUES, U=np.ones((3, 40, 3)), viscosity=0.1, **coordinates)
    snapshots = read(path)
    assert_dye(snapshots, 40, 3)
    assert snapshots[0].points is snapshots[1].points
    mesh = read_meshes(path)[1]
    assert np.array_equal(mesh["T"], VALUES[1])
    assert mesh["U"].shape == (40, 3)


def test_moving_points(tmp_path):
    points = np.array([POINTS + time for time in TIMES])
    assert_dye(read(saved(tmp_path, t=TIMES, points=points, c=list(map(dye, points, TIMES)))), 40, 3)


def test_shuffled_rows_with_repeats(tmp_path):
    rows = np.column_stack([np.repeat(TIMES, 40), np.tile(POINTS, (3, 1)), VALUES.ravel()])
    shuffled = np.random.default_rng(1).permutation(np.vstack([rows, rows[:50]]))
    assert_dye(read(saved(tmp_path, **dict(zip("txyzc", shuffled.T)))), 40, 3)
    rows[80:, 0] = 0.1
    assert "same time" in refusal(saved(tmp_path, **dict(zip("txyzc", rows.T))))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(3, 5), st.integers(3, 5), st.sampled_from([1, 3]), st.booleans(), st.booleans(), st.booleans())
def test_grids(tmp_path_factory, nx, ny, nz, falling, stretched, x_first):
    x, y, z = np.arange(nx) ** (1 + stretched / 3), np.arange(ny) * (-0.5 if falling else 0.5), np.arange(nz) + 2.0
    points = np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], axis=-1).squeeze()
    values = [dye(points, time) for time in TIMES]
    if x_first and values[0].shape != values[0].T.shape:
        values = [step.T for step in values]
    snapshots = read(saved(tmp_path_factory.mktemp("grid"), t=TIMES, x=x, y=y, z=z, c=values))
    assert_dye(snapshots, nx * ny * nz, 2 + (nz > 1))
    mesh = snapshots.mesh(1)
    assert mesh.dimensions == (nx, ny, nz)
    assert mesh["c"] == pytest.approx(dye(mesh.points, TIMES[1]))


def test_one_file_a_step(tmp_path):
    for step in range(3):
        saved(tmp_path, f"{step}.npz", c=VALUES[step], time=TIMES[step], **AXES)
    assert_dye(read(tmp_path), 40, 3)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_large_arrays_load_by_row_in_any_order(tmp_path, monkeypatch, save):
    monkeypatch.setattr(archive, "WHOLE_BYTES", 0)
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    save(tmp_path / "dye.npz", t=TIMES[::-1], c=VALUES[::-1], **AXES)
    assert_dye(read(tmp_path / "dye.npz"), 40, 3)


def test_unusable_archives_are_refused(tmp_path):
    assert "--dt" in refusal(saved(tmp_path, c=VALUES, **AXES))
    assert "no coordinates" in refusal(saved(tmp_path, t=TIMES, c=VALUES))
    assert "c (2, 40)" in refusal(saved(tmp_path, t=TIMES, c=VALUES[:2], **AXES))
    assert "do not fit" in refusal(saved(tmp_path, t=TIMES, c=VALUES.astype(object), **AXES))
    path = saved(tmp_path, t=TIMES, c=VALUES, **AXES)
    whole = path.read_bytes()
    for damaged in (whole[:-100], whole.replace(VALUES[1, 3].tobytes(), bytes(8))):
        path.write_bytes(damaged)
        assert "damaged" in refusal(path)


def test_packed_cloud_keeps_samples_and_region(tmp_path):
    ring = box(9, 9, 2).cast_to_unstructured_grid().remove_cells([27])
    snapshots, path = read(write_series(tmp_path, ring, ".vtu", "cell")), tmp_path / "cloud.npz"
    write_packed(path, snapshots)
    packed = read(path)
    assert_dye(packed, 63, 2)
    assert packed.describe() == snapshots.describe()
    assert packed[0].points is packed[2].points
    probes = np.array([[1.75, 0.875, 0], [0.01, 0.01, 0]])
    assert packed.region.contains(probes, 0.1).tolist() == [False, True]
    assert read(path, dt=1, t0=5).region.contains(probes, 7).tolist() == [False, True]
    with pytest.raises(InputError, match="overwrite the input"):
        write_packed(path, packed)

    script = "import sys, hfm_vtk; hfm_vtk.read(sys.argv[1]).region; assert 'vtkmodules' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, path], check=True)
