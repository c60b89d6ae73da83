"""A white ground, a flat field and a stride."""

import numpy as np
import pytest
import pyvista as pv

from hfm_vtk import InputError, read
from hfm_vtk.files.packed import write_packed

SCALES = {"pixel_size": 1, "dt": 0.1}
T, Y, X = np.ogrid[:7, :16, :24]
DYE = np.maximum(1 - np.hypot(X - 8 - T, Y - 7) / 5, 0)
LIGHT = (1 + 0.4 * np.sin(X) * np.cos(Y / 5))[0]
WHITE = np.full((16, 24), 255, "u1")


def frames_of(snapshots):
    return np.array([own.concentration.reshape(16, 24)[::-1] for own in snapshots])


def test_clear_water_at_full_scale_is_kept():
    frames = np.rint(255 * np.exp(-DYE)).astype("u1")
    assert np.array_equal(frames_of(read(frames, dark_dye=True, **SCALES)), 255 - frames)
    assert frames_of(read(frames, dark_dye=True, background=WHITE, **SCALES)) == pytest.approx(DYE, abs=0.01)
    with pytest.raises(InputError, match=r"saturated.*--dark-dye"):
        read(frames, **SCALES)


def test_a_glint_on_a_grey_ground_is_dropped():
    frames = np.rint(127 * np.exp(-DYE)).astype("u1")
    frames[2, 3, 20] = 255
    assert (16 * 24 - read(frames, dark_dye=True, background=WHITE // 2, **SCALES).counts).tolist()[1:4] == [0, 1, 0]


@pytest.mark.parametrize(
    ("record", "options"),
    [
        (lambda dye: 100 * LIGHT * dye, {}),
        (lambda dye: 20 + X[0] + 100 * LIGHT * dye, {"background": 20 + X[0] + 0 * LIGHT}),
        (lambda dye: 200 * np.exp(-LIGHT * dye), {"background": 200 + 0 * LIGHT, "dark_dye": True}),
        (lambda dye: LIGHT * (200 - 100 * dye), {"dark_dye": True}),
    ],
)
def test_a_flat_field_is_divided_out(record, options):
    found = frames_of(read(record(DYE), flat_field=[record(0.49), record(0.51)], **options, **SCALES))
    assert found / found.max() == pytest.approx(DYE, abs=1e-4)


def test_a_flat_field_that_is_the_background_is_refused():
    with pytest.raises(InputError, match="no darker"):
        read(LIGHT * (2 - DYE), dark_dye=True, background=2 * LIGHT, flat_field=2 * LIGHT, **SCALES)


def test_a_stride_loads_only_its_frames(tmp_path):
    # A frame of another size is refused if it is ever developed.
    frames = [frame if step % 3 == 0 else frame[:9] for step, frame in enumerate(DYE)]
    write_packed(tmp_path / "cloud.npz", read(DYE, **SCALES))
    for snapshots in (read(frames, stride=3, **SCALES), read(tmp_path / "cloud.npz", stride=3)):
        assert snapshots.times == pytest.approx([0, 0.3, 0.6])
        assert np.array_equal(frames_of(snapshots), DYE[::3])
        assert snapshots.region.time_span == pytest.approx((0, 0.6))
    for stride in (0, 1.5, 7):
        with pytest.raises(InputError, match="stride"):
            read(DYE, stride=stride, **SCALES)


def test_a_stride_follows_the_times():
    meshes = [pv.ImageData(dimensions=(24, 16, 1)) for _ in DYE]
    for mesh, frame in zip(meshes, DYE):
        mesh["dye"] = frame.ravel()
    snapshots = read(meshes, times=[6, 0, 1, 2, 3, 4, 5], stride=2)
    assert snapshots.times.tolist() == [0, 2, 4, 6]
    assert np.array_equal(snapshots.mesh(1)["dye"], DYE[3].ravel())
