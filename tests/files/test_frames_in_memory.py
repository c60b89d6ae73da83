"""Frames that Python already holds are read as a TIFF stack is."""

import numpy as np
import pytest
import tifffile

from hfm_vtk import InputError, read
from hfm_vtk.files.packed import write_packed

SCALES = {"pixel_size": 0.5, "dt": 0.1}
FRAMES = np.random.default_rng(0).integers(20, 300, (5, 12, 16)).clip(max=255).astype("u1")


@pytest.mark.parametrize("source", [FRAMES, list(FRAMES), np.ma.array(FRAMES), np.stack([FRAMES] * 3, axis=-1)])
def test_an_array_is_a_stack(tmp_path, source):
    tifffile.imwrite(tmp_path / "dye.tif", FRAMES)
    expected, found = read(tmp_path / "dye.tif", **SCALES), read(source, **SCALES)
    assert (found.black_level, found.from_camera, found.sources) == (0, True, ())
    for own, other in zip(found, expected, strict=True):
        np.testing.assert_equal(tuple(own), tuple(other))


def test_masked_pixels_leave_the_region():
    frames = np.ma.array(FRAMES // 2)
    frames[:, :, :4] = np.ma.masked
    snapshots = read(frames, **SCALES)
    assert snapshots.counts.tolist() == [12 * 12] * 5
    assert snapshots.region.contains(np.array([[0.5, 2, 0], [4, 2, 0]]), 0.1).tolist() == [False, True]


@pytest.mark.parametrize("shape", [(12, 16, 3), (5, 3, 12, 16), (40, 3), (7,)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(InputError, match="time, row, column"):
        read(np.ones(shape), **SCALES)


def test_a_packed_file_remembers_the_camera(tmp_path):
    snapshots = read(FRAMES // 2, dark_dye=True, background=np.full((12, 16), 200), **SCALES)
    write_packed(tmp_path / "cloud.npz", snapshots)
    packed = read(tmp_path / "cloud.npz")
    assert (packed.black_level, packed.from_camera) == (None, True)
