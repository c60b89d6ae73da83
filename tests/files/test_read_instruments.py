"""Scanners, microscopes, high-speed cameras, and solvers with binary formats of their own."""

import sys

import numpy as np
import pytest
import tifffile
from instrument_files import (
    write_cgns,
    write_cine,
    write_czi,
    write_dicom,
    write_fluent,
    write_lif,
    write_nek,
    write_nifti,
    write_photron,
)
from pydicom import Dataset

from hfm_vtk import InputError, read

VOLUMES = np.random.default_rng(0).integers(100, 900, (3, 4, 6, 8)).astype("u2")
FRAMES = VOLUMES[:, 0]
TIMES = [0, 0.25, 0.75]


def frames_of(snapshots):
    return np.array([own.concentration.reshape(6, 8)[::-1] for own in snapshots])


def assert_voxels(snapshots, affine):
    """Each value lies where `affine` takes its (column, row, slice, 1)."""
    assert len(snapshots) == len(VOLUMES)
    for own, volume in zip(snapshots, VOLUMES):
        places = np.linalg.solve(affine[:3, :3], (own.points - affine[:3, 3]).T)
        assert places == pytest.approx(np.rint(places), abs=1e-3) and places.min() > -0.5
        assert len(own.points) == volume.size
        np.testing.assert_array_equal(own.concentration, volume[tuple(np.rint(places[::-1]).astype(int))])


SAGITTAL = np.array([[0, 0, -3, 7], [2, 0, 0, -1], [0, -0.5, 0, 4], [0, 0, 0, 1]])
OBLIQUE = np.array([[1.2, -0.4, 0, 7], [1.6, 0.3, 0, -1], [0, 0, 3, 4], [0, 0, 0, 1]])
UPRIGHT = np.array([[2, 0, 0, 0], [0, -0.5, 0, 2.5], [0, 0, 3, 0], [0, 0, 0, 1]])


@pytest.mark.parametrize(("name", "affine"), [("run.nii", SAGITTAL), ("run.nii.gz", OBLIQUE)])
def test_nifti(tmp_path, name, affine):
    snapshots = read(write_nifti(tmp_path / name, VOLUMES, affine))
    assert_voxels(snapshots, affine)
    assert snapshots.times == pytest.approx([0, 0.25, 0.5])
    with pytest.raises(InputError, match="--dt"):
        read(write_nifti(tmp_path / name, VOLUMES, interval=1, unit="unknown"))


def place_of(affine, depth):
    return {
        "PixelSpacing": [0.5, 2],
        "ImageOrientationPatient": [*affine[:3, 0] / 2, *affine[:3, 1] / 0.5],
        "ImagePositionPatient": [*affine[:3, 3] + depth * affine[:3, 2]],
    }


@pytest.mark.parametrize("affine", [SAGITTAL, OBLIQUE])
def test_dicom_slices_form_volumes_across_midnight(tmp_path, affine):
    stamps = [("20240229", "235959.75"), ("20240301", "000000"), ("20240301", "000000.5")]
    for number, (step, depth) in zip(np.random.default_rng(0).permutation(12), np.ndindex(3, 4)):
        when = dict(zip(("AcquisitionDate", "AcquisitionTime"), stamps[step]))
        write_dicom(tmp_path / f"1.2.{number}", VOLUMES[step, depth], **place_of(affine, depth), **when)
    snapshots = read(tmp_path)
    assert_voxels(snapshots, affine)
    assert snapshots.times == pytest.approx(TIMES)
    (tmp_path / "1.2.5").unlink()
    with pytest.raises(InputError, match="from 2 to 3 times"):
        read(tmp_path)


def test_enhanced_dicom(tmp_path):
    def groups(step, depth):
        own, place = Dataset(), Dataset()
        place.update({**place_of(SAGITTAL, depth), "NominalCardiacTriggerDelayTime": 1000 * TIMES[step]})
        own.PlanePositionSequence = [place]
        return own

    frames = {"PerFrameFunctionalGroupsSequence": [groups(step, depth) for depth, step in np.ndindex(4, 3)]}
    snapshots = read(write_dicom(tmp_path / "run.dcm", VOLUMES.swapaxes(0, 1).reshape(12, 6, 8), **frames))
    assert_voxels(snapshots, SAGITTAL)
    assert snapshots.times == pytest.approx(TIMES)


def test_dicom_frames_go_by_their_headers_and_leave_no_name(tmp_path):
    for name, step in zip("bca", range(3)):
        write_dicom(tmp_path / f"Doe_{name}.dcm", FRAMES[step], InstanceNumber=step, PixelSpacing=[0.5, 2])
    write_nifti(tmp_path / "Doe.nii", VOLUMES)
    snapshots = read(tmp_path, dt=1)
    np.testing.assert_array_equal(frames_of(snapshots), FRAMES)
    assert snapshots[0].points.max(0) == pytest.approx([14, 2.5, 0])
    assert "Doe" not in str(snapshots.describe())
    write_dicom(tmp_path / "Doe_d.dcm", FRAMES[0], SeriesInstanceUID="1.3", PixelSpacing=[0.5, 2])
    with pytest.raises(InputError, match="more than one DICOM series"):
        read(tmp_path, dt=1)


def write_imagej(path, volumes, steps, interval):
    scale = {"axes": "TZYX"[-volumes.ndim :], "unit": "um", "spacing": steps[2], "finterval": interval}
    tifffile.imwrite(path, volumes, imagej=True, resolution=(1 / steps[0], 1 / steps[1]), metadata=scale)
    return path


def write_ome(path, volumes, steps, interval):
    scale = {f"PhysicalSize{axis}": step for axis, step in zip("XYZ", steps)} | {"TimeIncrement": interval}
    tifffile.imwrite(path, volumes.swapaxes(0, 1), photometric="minisblack", metadata={"axes": "ZTYX", **scale})
    return path


@pytest.mark.parametrize(
    ("name", "write"), [("a.tif", write_imagej), ("a.ome.tif", write_ome), ("a.lif", write_lif), ("a.czi", write_czi)]
)
def test_scanned_volumes(tmp_path, name, write):
    snapshots = read(write(tmp_path / name, VOLUMES, (2, 0.5, 3), 0.25))
    assert_voxels(snapshots, UPRIGHT)
    assert snapshots.times == pytest.approx([0, 0.25, 0.5])
    planes = read(write(tmp_path / f"flat_{name}", VOLUMES[:, :1], (2, 0.5, 3), 0.25), dt=1)
    np.testing.assert_array_equal(frames_of(planes), FRAMES)
    assert planes[0].points.max(0) == pytest.approx([14, 2.5, 0])


def test_a_volume_in_each_tiff_takes_a_cameras_options(tmp_path):
    for step, volume in enumerate(VOLUMES):
        write_imagej(tmp_path / f"scan{step}.tif", volume + 7, (2, 2, 3), 0)
    snapshots = read(tmp_path, dt=1, pixel_size=4, background=np.full((6, 8), 7))
    assert_voxels(snapshots, np.array([[4, 0, 0, 0], [0, -4, 0, 20], [0, 0, 6, 0]]))


def test_volumes_need_the_size_of_their_voxels(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", VOLUMES, imagej=True, metadata={"axes": "TZYX"})
    with pytest.raises(InputError, match="size of their voxels"):
        read(tmp_path / "a.tif", dt=1, pixel_size=1)


@pytest.mark.parametrize(("bits", "flipped"), [(16, False), (16, True), (12, False), (10, False)])
def test_phantom(tmp_path, bits, flipped):
    snapshots = read(write_cine(tmp_path / "a.cine", FRAMES, TIMES, bits, flipped), pixel_size=1)
    assert snapshots.times == pytest.approx(TIMES)
    if bits == 10:  # These are stored on a curve, which keeps their order.
        assert (np.diff(frames_of(snapshots).ravel()[FRAMES.argsort(None)]) >= 0).all()
    else:
        np.testing.assert_array_equal(frames_of(snapshots), FRAMES[:, :: -1 if flipped else 1])


@pytest.mark.parametrize(("name", "bits"), [("a.cih", 16), ("a.cihx", 12)])
def test_photron(tmp_path, name, bits):
    for source in (write_photron(tmp_path / name, FRAMES, bits), tmp_path / "a.mraw", tmp_path):
        snapshots = read(source, pixel_size=1)
        np.testing.assert_array_equal(frames_of(snapshots), FRAMES)
        assert snapshots.times == pytest.approx([0, 0.004, 0.008])


def test_npy(tmp_path):
    np.save(tmp_path / "all.npy", np.asfortranarray(FRAMES))
    for step, frame in enumerate(FRAMES):
        np.save(tmp_path / f"frame{step}.npy", frame)
    for name in ("all.npy", "frame*.npy"):
        np.testing.assert_array_equal(frames_of(read(tmp_path / name, dt=1, pixel_size=1)), FRAMES)
    np.save(tmp_path / "all.npy", np.array([{}]))
    with pytest.raises(InputError, match="Python objects"):
        read(tmp_path / "all.npy", dt=1, pixel_size=1)


def dye(points, time):
    return np.sin(points @ [0.5, 0.3, 0.2] + time)


SOLVERS = {
    "Nek5000": (lambda folder: write_nek(folder, dye, TIMES), 125, "s1"),
    "Nek5000 in 2D": (lambda folder: write_nek(folder, dye, TIMES, (3, 2), ">f8"), 35, "s1"),
    "CGNS": (lambda folder: write_cgns(folder / "run.cgns", dye, TIMES), 120, None),
    "Fluent": (lambda folder: write_fluent(folder, dye, TIMES), 20, None),
}


@pytest.mark.parametrize("solver", SOLVERS)
def test_solvers(tmp_path, solver):
    write, count, array = SOLVERS[solver]
    for source in (write(tmp_path), tmp_path, *["run0.f*"] * ("Nek" in solver), *["*.dat.h5"] * (solver == "Fluent")):
        snapshots = read(tmp_path / source, array=array)
        assert snapshots.times == pytest.approx(TIMES)
        for own in snapshots:
            assert len(own.points) == count
            assert own.concentration == pytest.approx(dye(own.points, own.time), abs=1e-6)


def test_fluent_data_needs_its_case(tmp_path):
    write_fluent(tmp_path, dye, TIMES).unlink()
    with pytest.raises(InputError, match=r"Fluent.*\.cas\.h5"):
        read(tmp_path)


@pytest.mark.parametrize(
    "write",
    [
        *(SOLVERS[name][0] for name in ("Nek5000", "CGNS", "Fluent")),
        lambda folder: write_nifti(folder / "a.nii.gz", VOLUMES),
        lambda folder: write_cine(folder / "a.cine", FRAMES),
        lambda folder: write_photron(folder / "a.cih", FRAMES),
        lambda folder: write_lif(folder / "a.lif", VOLUMES, (1, 1, 1), 1),
        lambda folder: write_czi(folder / "a.czi", VOLUMES, (1, 1, 1), 1),
    ],
)
def test_a_cut_file_is_refused(tmp_path, write):
    path = write(tmp_path)
    cut = max(tmp_path.iterdir(), key=lambda file: file.stat().st_size)
    cut.write_bytes(cut.read_bytes()[:-70])
    with pytest.raises(InputError, match="damaged"):
        read(path, pixel_size=1 if path.suffix in (".cine", ".cih") else None)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cine_reader", None)
    with pytest.raises(InputError, match=r"pip install cine-handler$"):
        read(write_cine(tmp_path / "a.cine", FRAMES, bits=10), pixel_size=1)
