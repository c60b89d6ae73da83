"""Frames seen obliquely through a distorting lens come out on a true grid, and so does the outline of their mask."""

import cv2
import numpy as np
import pytest
from PIL import Image

from hfm_vtk import InputError, read
from hfm_vtk.files.conditions import read_wall

ROWS, COLUMNS = 240, 320
MATRIX, DISTORTION = np.array([[330, 0, 163], [0, 330, 117], [0, 0, 1.0]]), np.array([-0.2, 0.04, 0, 0])
RVEC, TVEC = np.array([2.85, 0.15, 0.3]), np.array([-3.8, 2.2, 11])
PLACES = np.array([(x, y) for x in range(9) for y in range(6)], float)


def pixels_of(places):
    return cv2.projectPoints(np.pad(places, ((0, 0), (0, 1))), RVEC, TVEC, MATRIX, DISTORTION)[0].reshape(-1, 2)


@pytest.fixture(scope="module")
def plane():
    """The x and y that each pixel sees."""
    pixels = np.mgrid[:ROWS, :COLUMNS][::-1].reshape(2, -1).T.astype(float)
    rays = cv2.undistortPoints(pixels[:, None], MATRIX, DISTORTION, criteria=(1, 20, 0)).reshape(-1, 2)
    seen = np.linalg.solve(np.c_[cv2.Rodrigues(RVEC)[0][:, :2], TVEC], np.c_[rays, np.ones(len(rays))].T)
    return (seen[:2] / seen[2]).reshape(2, ROWS, COLUMNS)


def dye(x, y):
    return 120 + 100 * np.sin(2 * x) * np.cos(3 * y)


def target(kind, x, y):
    if kind == "chequerboard":
        board = (abs(x - 4) < 5) & (abs(y - 2.5) < 3.5)
        white = np.where(board, 0.5 + 0.5 * np.tanh(10 * np.sin(np.pi * x)) * np.tanh(10 * np.sin(np.pi * y)), 1)
    else:
        white = 0.5 + 0.5 * np.tanh(30 * (np.hypot(x - x.round().clip(0, 8), y - y.round().clip(0, 5)) - 0.2))
    light, noise = np.linspace(0.6, 1, COLUMNS), np.random.default_rng(0).normal(0, 2, x.shape)
    return (20 + 210 * light * (1 - white if kind == "white dots" else white) + noise).astype("u1")


def check(plane, tolerance, **options):
    frames = np.array([dye(*plane) + step for step in range(2)]).round().astype("u1")
    snapshots = read(frames, dt=1, **options)
    _, points, values = snapshots[0]
    assert np.abs(values - dye(*points.T[:2])).mean() < tolerance
    # The grid is a rectangle around the picture, whose corners the camera did not see.
    grid = snapshots.mesh(0).points
    assert snapshots.region.contains(grid, 0.5).sum() == len(points) < 0.9 * len(grid)
    assert len(points) > 0.9 * ROWS * COLUMNS
    return snapshots


@pytest.mark.parametrize("kind", ["chequerboard", "dots", "white dots"])
def test_a_picture_of_a_target(tmp_path, plane, kind):
    Image.fromarray(target(kind, *plane)).save(tmp_path / "target.png")
    check(plane, 1.5, calibration=tmp_path / "target.png", target_spacing=1)


@pytest.mark.parametrize(
    "header", ["column,row,x,y", "", "X (px);Y (px);X (mm);Y (mm)", "pixel_x\tpixel_y\tworld_x\tworld_y", "u v x y"]
)
def test_a_table_of_points(tmp_path, plane, header):
    separator = next((mark for mark in ";\t " if mark in header), ",")
    path = tmp_path / "points.csv"
    np.savetxt(path, np.c_[pixels_of(PLACES), PLACES], "%.3f", separator, header=header, comments="")
    path.write_text(path.read_text().replace(".", "," if separator == ";" else "."))
    assert path in check(plane, 0.5, calibration=path).sources


def test_four_corners_are_enough():
    frames = np.random.default_rng(0).integers(200, size=(2, 20, 30), dtype="u1")
    corners = [(0, 19, 0, 0), (29, 19, 14.5, 0), (29, 0, 14.5, 9.5), (0, 0, 0, 9.5)]
    found, expected = read(frames, dt=1, calibration=corners)[1], read(frames, dt=1, pixel_size=0.5)[1]
    assert found.points == pytest.approx(expected.points)
    assert found.concentration == pytest.approx(expected.concentration, abs=0.01)


def test_bad_calibrations_are_refused(plane):
    pairs = np.c_[pixels_of(PLACES), PLACES]
    mistyped, crossed = pairs.copy(), pairs[[0, 5, 48, 53]]
    mistyped[20, 2] += 1
    crossed[:2, 2:] = crossed[[1, 0], 2:]
    noise = np.random.default_rng(0).integers(255, size=(ROWS, COLUMNS))
    for options, words in [
        ({"calibration": pairs[[0, 5, 50]]}, "at least 4"),
        ({"calibration": pairs[:7]}, "one line"),
        ({"calibration": mistyped}, f"column {pairs[20, 0]:.0f}, row {pairs[20, 1]:.0f}"),
        ({"calibration": crossed}, "which pixel"),
        ({"calibration": pairs[:, [1, 0, 2, 3]]}, "outside the frames"),
        ({"calibration": pairs, "pixel_size": 30}, "Leave it out"),
        ({"calibration": noise}, "--target-spacing"),
        ({"calibration": cv2.blur(noise.astype("u1"), (5, 5)), "target_spacing": 1}, "shows"),
    ]:
        with pytest.raises(InputError, match=words):
            read(np.array([noise, noise.T.reshape(noise.shape)]), dt=1, **options)


@pytest.mark.parametrize("binning", [1, 8])
def test_the_outline_of_a_mask_is_a_wall(tmp_path, plane, binning):
    """A cylinder above a floor. The picture's own edges are open."""
    x, y = plane
    mask, pairs = tmp_path / "mask.png", np.c_[pixels_of(PLACES), PLACES]
    Image.fromarray((np.hypot(x - 4, y - 3) > 1) & (y > 0.5)).save(mask)
    frames = np.array([dye(x, y), dye(y, x)]).astype("u1")
    options = {"wall": "mask"} if binning == 1 else {"slip_wall": [mask]}
    snapshots = read(frames, dt=1, calibration=pairs, mask=mask, binning=binning, **options)
    (wall,) = snapshots.known
    offset = wall.points[:, :2] - (4, 3)
    radius = np.linalg.norm(offset, axis=1)
    on_cylinder, pixel = radius < 1.5, 1 / 30
    assert np.abs(np.where(on_cylinder, radius - 1, wall.points[:, 1] - 0.5)).max() < 0.4 * pixel
    assert np.histogram(np.arctan2(*offset[on_cylinder].T), 60)[0].min() > 0.7 * on_cylinder.sum() / 60
    if wall.normals is not None:
        assert np.abs((wall.normals[:, :2] * offset).sum(1))[on_cylinder].min() > 0.98
    assert read_wall([str(mask)], calibration=pairs)[0] == snapshots.outline()


def test_a_wall_from_no_mask_is_refused():
    frames = np.random.default_rng(0).random((2, 10, 10))
    with pytest.raises(InputError, match="--mask"):
        read(frames, dt=1, pixel_size=1, wall="mask")
    with pytest.raises(InputError, match="no outline"):
        read(frames, dt=1, pixel_size=1, wall="mask", mask=np.ones((10, 10)))
