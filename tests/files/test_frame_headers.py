"""What the files of a camera say of their frames: orientation, colours, range and time stamps."""

from fractions import Fraction

import av
import numpy as np
import pytest
import tifffile
from matplotlib import colormaps
from PIL import Image, ImageOps

import hfm_vtk
from hfm_vtk import InputError

FRAMES = np.random.default_rng(0).integers(20, 200, (5, 16, 24), np.uint8)
JET = colormaps["jet"](np.arange(256), bytes=True)[:, :3]


def read(source, **options):
    return hfm_vtk.read(source, **{"pixel_size": 1, "dt": 1, **options})


def frames_of(source, **options):
    snapshots = read(source, **options)
    width = int(snapshots[0].points[:, 0].max()) + 1
    return np.array([own.concentration.reshape(-1, width)[::-1] for own in snapshots])


def write_video(path, frames, ticks=range(5), prepare=lambda stream: None, codec="ffv1"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 100, width=24, height=16, pix_fmt="gray")
        prepare(stream)
        for tick, pixels in zip(ticks, frames):
            frame = av.VideoFrame.from_ndarray(pixels, "gray")
            frame.pts, frame.time_base = tick, Fraction(1, 100)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_orientation(tmp_path, orientation):
    tifffile.imwrite(tmp_path / "a.tif", FRAMES, extratags=[(274, "H", 1, orientation)])
    image = Image.fromarray(FRAMES[-1])
    image.getexif()[274] = orientation
    assert np.array_equal(frames_of(tmp_path / "a.tif")[-1], ImageOps.exif_transpose(image))


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, True), (90, False), (90, True), (180, False), (-90, False)])
def test_video_orientation(tmp_path, degrees, mirrored):
    def prepare(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    turned = np.rot90(FRAMES, degrees // 90, (1, 2))
    found = frames_of(write_video(tmp_path / "a.mov", FRAMES, prepare=prepare, codec="png"))
    assert np.array_equal(found, turned[..., ::-1] if mirrored else turned)


def test_a_video_trimmed_by_an_edit_list(tmp_path):
    path = write_video(tmp_path / "a.mov", FRAMES, codec="png")
    content = bytearray(path.read_bytes())
    length = slice(at := content.index(b"elst") + 12, at + 4)
    content[length] = (int.from_bytes(content[length]) * 3 // 5).to_bytes(4)
    path.write_bytes(content)
    assert np.array_equal(frames_of(path), FRAMES[:3])


def test_limited_range_in_grey_video(tmp_path):
    path = write_video(tmp_path / "a.mkv", FRAMES, prepare=lambda own: setattr(own.codec_context, "color_range", 1))
    assert frames_of(path) == pytest.approx((FRAMES - 16.0) * 255 / 219, abs=0.51)


@pytest.mark.parametrize("extension", ["png", "bmp", "tif", "gif"])
@pytest.mark.parametrize("for_display", [True, False])
def test_colour_tables(tmp_path, extension, for_display):
    table = JET if for_display else np.random.default_rng(0).integers(200, size=(256, 3), dtype=np.uint8)
    for index, frame in enumerate(FRAMES):
        image = Image.fromarray(frame)
        image.putpalette(table.tobytes())
        image.save(tmp_path / f"{index}.{extension}", optimize=False)
    assert frames_of(tmp_path) == pytest.approx(FRAMES if for_display else table[FRAMES].mean(-1), abs=1e-4)


def test_a_mask_is_taken_as_it_looks(tmp_path):
    tifffile.imwrite(tmp_path / "mask.tif", np.indices((16, 24))[1] >= 18, photometric="miniswhite")
    assert np.array_equal(frames_of(FRAMES, mask=tmp_path / "mask.tif"), FRAMES[..., :18])


@pytest.mark.parametrize("name", ["a.ome.tif", "a.gif", "a.png", "a.mkv", "a.avi"])
def test_uneven_stamps_give_the_times_and_rule_out_dt(tmp_path, name):
    path, ticks = tmp_path / name, np.array([0, 2, 4, 10, 12])
    if name.endswith("tif"):
        planes = {"DeltaT": (10 * ticks).tolist(), "DeltaTUnit": ["ms"] * 5}
        tifffile.imwrite(path, FRAMES, metadata={"axes": "TYX", "Plane": planes})
    elif name.endswith(("gif", "png")):
        first, *others = map(Image.fromarray, FRAMES)
        first.save(path, save_all=True, append_images=others, duration=[20, 20, 60, 20, 500])
    else:
        write_video(path, FRAMES, ticks.tolist())
    assert read(path, dt=None).times == pytest.approx(ticks / 100)
    with pytest.raises(InputError, match="skips after frame 2"):
        read(path)


def test_colour_planes_are_one_picture_in_a_run_and_frames_otherwise(tmp_path):
    for index in range(2):
        planes = FRAMES[index : index + 3]
        tifffile.imwrite(tmp_path / f"a{index}.tif", planes, photometric="rgb", planarconfig="separate")
    assert np.array_equal(frames_of(tmp_path, channel="green"), FRAMES[1:3])
    assert np.array_equal(frames_of(tmp_path / "a0.tif"), FRAMES[:3])


def test_fit_takes_frames_with_the_keywords_of_read():
    with pytest.raises(InputError, match="is constant"):
        hfm_vtk.fit(0 * FRAMES, pixel_size=1, dt=1)


def test_a_split_stack_among_stills(tmp_path):
    parts = {"Pos0.ome": FRAMES[:2], "Pos0_1.ome": FRAMES[2:], "dark": FRAMES[0]}
    for name, frames in parts.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", frames, photometric="minisblack", metadata=None, ome=False)
    assert np.array_equal(frames_of(tmp_path), FRAMES)
    assert read(tmp_path).describe()["left_out"] == ["dark.tif (not numbered with the frames)"]
    tifffile.imwrite(tmp_path / "dark.tif", np.tile(FRAMES, (2, 1, 1)))
    with pytest.raises(InputError, match="more than one series"):
        read(tmp_path)
