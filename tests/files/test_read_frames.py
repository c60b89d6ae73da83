"""TIFF stacks, image sequences and video, and what a camera needs."""

import av
import imagecodecs
import numpy as np
import pytest
import pyvista as pv
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from series_files import refusal

from hfm_vtk import read
from hfm_vtk.data import store
from hfm_vtk.files.packed import write_packed
from hfm_vtk.frontends.cli import main

SCALES = {"pixel_size": 0.5, "dt": 0.1}


def blob(count=6, rows=16, columns=24):
    """Between 0 and 1, drifting, and with no symmetry."""
    t, y, x = np.ogrid[:count, :rows, :columns]
    return np.exp(-((x - 6.3 - 0.9 * t) ** 2) / 50 - (y - 5.2 - 0.3 * t) ** 2 / 20)


FRAMES = np.rint(20 + 200 * blob()).astype(np.uint8)


def stack(folder, frames, name="dye.tif", **options):
    tifffile.imwrite(folder / name, frames, **options)
    return folder / name


def sequence(folder, frames, suffix=".png"):
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"frame_{index + 7}{suffix}")
    return folder


def video(path, frames, codec="ffv1", layout="gray", skip=None, **options):
    with av.open(path, "w", container_options=options) as container:
        stream = container.add_stream(codec, rate=25, height=frames.shape[1], width=frames.shape[2], pix_fmt=layout)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame.pts = index
            if index != skip:
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def pixels_of(snapshots, shape=(16, 24)):
    """The frames again, from the samples' own coordinates, with NaN where there is none."""
    frames = np.full((len(snapshots), *shape), np.nan)
    for frame, (_, points, values) in zip(frames, snapshots):
        frame[shape[0] - 1 - (2 * points[:, 1]).astype(int), (2 * points[:, 0]).astype(int)] = values
    return frames


def assert_frames(source, expected, tolerance=0, **options):
    snapshots = read(source, **SCALES, **options)
    np.testing.assert_allclose(pixels_of(snapshots, expected.shape[1:]), expected, atol=tolerance, rtol=0)
    return snapshots


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.integers(2, 6),
    st.sampled_from(["u1", "u2", "f4"]),
    st.sampled_from(
        [
            {},
            {"imagej": True},
            {"imagej": True, "metadata": {"axes": "ZYX"}},
            {"imagej": True, "truncate": True, "byteorder": ">", "metadata": {"axes": "TYX"}},
            {"ome": True, "metadata": {"axes": "TYX"}},
            {"compression": "lzw", "metadata": None, "photometric": "minisblack"},
            {"tile": (16, 16), "bigtiff": True, "photometric": "minisblack"},
        ]
    ),
    st.integers(50, 95),
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tiff_stacks_whole_and_cut(tmp_path_factory, count, kind, options, percent):
    frames = (FRAMES[:count] * (1 if kind == "u1" else np.uint16(250))).astype(kind)
    path = stack(tmp_path_factory.mktemp("tiff"), frames, **options)
    assert_frames(path, frames)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * percent // 100])
    try:
        assert_frames(path, frames)  # Only a description may have gone.
    except ValueError:
        assert "damaged" in refusal(path, **SCALES)


def test_tiff_written_page_by_page_or_with_channels(tmp_path):
    for frame in FRAMES:
        stack(tmp_path, frame, append=True)
    assert_frames(tmp_path / "dye.tif", FRAMES)
    two = np.stack([FRAMES // 2, FRAMES], axis=1)
    path = stack(tmp_path, two, imagej=True, metadata={"axes": "TCYX"})
    assert "--channel" in refusal(path, **SCALES)
    assert_frames(path, FRAMES, channel=2)
    assert "size of their voxels" in refusal(stack(tmp_path, two, imagej=True, metadata={"axes": "TZYX"}), **SCALES)


@pytest.mark.parametrize(("suffix", "scale"), [(".png", 1), (".png", 250), (".bmp", 1), (".pgm", 250), (".tif", 250)])
def test_sequences_among_other_pictures(tmp_path, suffix, scale):
    frames = FRAMES * np.uint16(scale) if scale > 1 else FRAMES
    Image.fromarray(FRAMES[0, :5]).save(tmp_path / f"ruler{suffix}")
    snapshots = assert_frames(sequence(tmp_path, frames, suffix), frames)
    assert isinstance(snapshots.mesh(0), pv.ImageData)
    assert snapshots.mesh(0).bounds[:4] == (0, 11.5, 0, 7.5)
    damaged = tmp_path / f"frame_9{suffix}"
    damaged.write_bytes(damaged.read_bytes()[:150])
    assert "damaged" in refusal(tmp_path, **SCALES)
    damaged.unlink()
    assert "missing" in refusal(sequence(tmp_path, frames[:2], suffix), **SCALES)


def test_deep_counts_stay_raw(tmp_path):
    frames = FRAMES * np.uint16(15)
    for index, frame in enumerate(frames):
        (tmp_path / f"{index}.pgm").write_bytes(b"P5 24 16 4095\n" + frame.astype(">u2").tobytes())
        (tmp_path / f"{index}.png").write_bytes(imagecodecs.png_encode(np.dstack([frame] * 3)))
    assert_frames(tmp_path / "*.pgm", frames)
    assert_frames(tmp_path / "*.png", frames)


def test_colour(tmp_path):
    sequence(tmp_path, np.stack([FRAMES // 2, FRAMES, 0 * FRAMES, 0 * FRAMES + 255], axis=-1))
    assert_frames(tmp_path, FRAMES, channel="Green")
    assert_frames(tmp_path, (FRAMES // 2 + 1.0 * FRAMES) / 3, 1e-4)
    assert "red, green" in refusal(tmp_path, channel="pink", **SCALES)


@pytest.mark.parametrize(
    ("name", "codec", "layout", "tolerance"),
    [("a.avi", "ffv1", "gray", 0), ("a.mkv", "ffv1", "gray", 0), ("a.mp4", "libx264", "yuv420p", 25)],
)
def test_video(tmp_path, monkeypatch, name, codec, layout, tolerance):
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    frames = np.rint(20 + 200 * blob(20, 32, 48)).astype(np.uint8)
    path = video(tmp_path / name, frames, codec, layout)
    assert_frames(path, frames, tolerance)
    message = refusal(path)
    assert all(words in message for words in ("25 frames a second", "--dt", "--pixel-size"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert "damaged" in refusal(path, **SCALES)
    message = refusal(video(path, frames, codec, layout, skip=9), **SCALES)
    assert "skips" in message or "incomplete" in message


def test_a_video_whose_tags_are_not_utf8(tmp_path):
    path = video(tmp_path / "a.avi", FRAMES)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Düse".encode("latin-1")))
    assert_frames(path, FRAMES)


def test_a_playlist_is_not_followed(tmp_path):
    video(tmp_path / "real.avi", FRAMES)
    (tmp_path / "list.avi").write_text("ffconcat version 1.0\nfile real.avi\n")
    assert "damaged" in refusal(tmp_path / "list.avi", **SCALES)


def test_an_absurd_size_is_refused(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 12000 12000 255\n")
    assert "limit" in refusal(tmp_path / "huge.pgm", **SCALES)
    with tifffile.TiffFile(stack(tmp_path, FRAMES), mode="r+") as tiff:
        tiff.pages.first.tags["ImageWidth"].overwrite(2**30)
    assert "limit" in refusal(tmp_path / "dye.tif", **SCALES)


@pytest.mark.parametrize(("top", "kind"), [(255, "u1"), (1023, "u2"), (4095, "u2"), (16383, "u2"), (65520, "u2")])
def test_saturated_pixels_are_dropped_but_stay_in_the_region(tmp_path, top, kind):
    clipped = np.rint(np.minimum(1.3 * blob(), 1) * top).astype(kind)
    hot = np.rint(0.5 * blob() * top).astype(kind)
    hot[:, 12, 20] = top
    for frames in (clipped, hot):
        snapshots = assert_frames(stack(tmp_path, frames), np.where(frames == top, np.nan, frames))
        assert snapshots.region.contains(snapshots.mesh(0).points, 0.2).all()
    assert_frames(tmp_path / "dye.tif", hot, saturation=np.inf)
    scaled = np.rint(blob() / blob().max(axis=(1, 2), keepdims=True) * top).astype(kind)
    assert_frames(stack(tmp_path, scaled), scaled)


def test_background_and_dark_dye(tmp_path):
    light = np.linspace(20000, 50000, 24) * np.ones((16, 1))
    background = stack(tmp_path, np.array([light - 5, light + 5], "u2"), "blank.tif")
    path = stack(tmp_path, (light + 9000 * blob()).astype("u2"))
    assert assert_frames(path, 9000 * blob(), 2, background=background).black_level == 0
    counts = (light * np.exp(-2 * blob())).astype("u2")
    path = stack(tmp_path, counts)
    snapshots = assert_frames(path, 2 * blob(), 1e-3, background=background, dark_dye=True)
    assert snapshots.black_level is None
    assert background in snapshots.sources
    snapshots = read(path, dark_dye=True, **SCALES)
    assert np.array_equal(snapshots.black_level - pixels_of(snapshots), counts)
    write_packed(tmp_path / "cloud.npz", snapshots)
    assert read(tmp_path / "cloud.npz").black_level == snapshots.black_level
    assert "24 x 16" in refusal(path, background=light[:9], **SCALES)


def test_binning_keeps_coordinates_and_a_mask_leaves_the_region(tmp_path):
    y, x = np.mgrid[15:-1:-1, :24] * 0.5
    frames = np.array([x + 3 * y + step for step in range(5)], "f4")
    Image.fromarray(x > 2.9).save(tmp_path / "mask.png")
    snapshots = read(stack(tmp_path, frames), binning=3, mask=tmp_path / "mask.png", **SCALES)
    _, points, values = snapshots[1]
    assert len(values) == 5 * 6
    assert values == pytest.approx(points @ [1, 3, 0] + 1)
    assert snapshots.region.contains(np.array([[2, 2, 0], [4, 2, 0.0]]), 0.1).tolist() == [False, True]


def test_saturated_frames_pack_their_points_once(tmp_path):
    frames = np.rint(np.minimum(1.3 * blob(), 1) * 255).astype("u1")
    write_packed(tmp_path / "cloud.npz", read(stack(tmp_path, frames), region=(-1, 20, -1, 20), **SCALES))
    assert sum(name.startswith("points/") for name in np.load(tmp_path / "cloud.npz")) == 1
    np.testing.assert_array_equal(pixels_of(read(tmp_path / "cloud.npz")), np.where(frames == 255, np.nan, frames))


def test_convert_writes_on_an_image_grid(tmp_path):
    options = ["--pixel-size", "0.5", "--dt", "0.1", "--binning", "2", "--dark-dye", "--steps", "2", "--anyway"]
    fluid = ["--viscosity", "0.1", "--diffusivity", "0.1"]
    assert main(["convert", str(stack(tmp_path, FRAMES)), "-o", str(tmp_path / "flow.pvd"), *options, *fluid]) == 0
    flow = pv.read(tmp_path / "flow.pvd")[0]
    assert isinstance(flow, pv.ImageData)
    assert (flow.dimensions, flow.origin, flow["velocity"].shape) == ((12, 8, 1), (0.25, 0.25, 0), (96, 3))
    assert np.isfinite(flow["velocity"]).all()
