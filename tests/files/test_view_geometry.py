"""DICOM runs, and the geometry of a view from each way of giving it."""

import json
import traceback

import cv2
import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, encaps, uid

from hfm_vtk import InputError, read
from hfm_vtk.files.packed import write_packed
from hfm_vtk.files.views.geometry import geometry_of

DYE = np.random.default_rng(0).uniform(0, 1, (4, 10, 12)) * (np.arange(4) > 0)[:, None, None]
COUNTS = np.rint(3000 * np.exp(-DYE)).astype("u2")
C_ARM = {
    "PositionerPrimaryAngle": 0,
    "PositionerSecondaryAngle": 0,
    "DistanceSourceToDetector": 1000,
    "DistanceSourceToPatient": 500,
    "ImagerPixelSpacing": [0.5, 0.25],
    "PatientOrientation": ["L", "F"],
}
MATRIX, DISTORTION = np.array([[500, 0, 320], [0, 510, 240], [0, 0, 1.0]]), np.array([-0.3, 0.1, 1e-3, 2e-3, 0])
RVEC, TVEC = np.array([0.2, -0.4, 0.1]), np.array([0.1, 0.2, 3])
PINHOLE = {"camera_matrix": MATRIX, "rvec": RVEC, "tvec": TVEC, "distortion": DISTORTION}


def dicom(path, frames=COUNTS, shown="MONOCHROME2", syntax=None, **tags):
    run = Dataset()
    run.set_pixel_data(frames, shown, 12)
    run.SOPClassUID, run.Modality, run.PatientName = uid.XRayAngiographicImageStorage, "XA", "Doe^Jane"
    run.update({"FrameTime": 40, **C_ARM, **tags})
    if syntax == uid.JPEGLosslessSV1:
        coded = [imagecodecs.jpeg8_encode(frame, lossless=True, bitspersample=12) for frame in frames]
        run.PixelData = encaps.encapsulate(coded)
    run.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
    run.save_as(path, enforce_file_format=True)
    return path


def frames_of(snapshots):
    return np.array([own.concentration.reshape(10, 12)[::-1] for own in snapshots])


@pytest.mark.parametrize(
    ("frames", "tags"),
    [
        (COUNTS, {}),
        (COUNTS, {"syntax": uid.JPEGLosslessSV1}),
        (COUNTS, {"syntax": uid.DeflatedExplicitVRLittleEndian}),
        (4095 - COUNTS, {"shown": "MONOCHROME1"}),
        (COUNTS, {"shown": "MONOCHROME1", "PixelIntensityRelationshipSign": 1}),
        (COUNTS + 100, {"RescaleSlope": 1, "RescaleIntercept": -100}),
    ],
)
def test_counts_and_times(tmp_path, frames, tags):
    snapshots = read(dicom(tmp_path / "IM0001", frames, **tags), pixel_size=1)
    np.testing.assert_array_equal(frames_of(snapshots), COUNTS)
    assert snapshots.times == pytest.approx([0, 0.04, 0.08, 0.12])


@pytest.mark.parametrize("with_table", [False, True])
def test_logarithmic_frames_give_the_attenuation(tmp_path, with_table):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [4096, 0, 16])
    table.add_new("LUTData", "OW", np.rint(1000 * np.exp(np.arange(4096) / 1000)).astype("<u2").tobytes())
    tags = {"PixelIntensityRelationship": "LOG", "FrameTimeVector": [0, 100, 50, 50]}
    tags |= {"ModalityLUTSequence": [table]} if with_table else {}
    frames = np.rint(np.linspace(2000, 4000, 12) - 1000 * DYE).astype("u2")
    background = dicom(tmp_path / "blank.dcm", frames[0], **tags)
    snapshots = read(dicom(tmp_path / "run.dcm", frames, **tags), pixel_size=1, dark_dye=True, background=background)
    found = frames_of(snapshots)
    assert found / (1 if with_table else found.sum() / DYE.sum()) == pytest.approx(DYE, abs=2e-3)
    assert snapshots.times == pytest.approx([0, 0.1, 0.15, 0.2])


def test_the_patient_stays_in_the_file(tmp_path):
    path = dicom(tmp_path / "run.dcm")
    write_packed(tmp_path / "cloud.npz", read(path, pixel_size=1))
    assert b"Doe" not in (tmp_path / "cloud.npz").read_bytes()
    whole = path.read_bytes()
    for broken in (whole[:-100], whole.replace(b"40.0", b"Doe^")):
        path.write_bytes(broken)
        with pytest.raises(InputError, match="damaged") as caught:
            read(path, pixel_size=1)
        assert "Doe" not in "".join(traceback.format_exception(caught.value, limit=0))
    with pytest.raises(InputError, match="--mask"):
        read(dicom(path, BurnedInAnnotation="YES"), pixel_size=1)


def pixels(geometry, points):
    seen = np.c_[points, np.ones(len(points))] @ geometry.projection.T
    return seen[:, :2] / seen[:, 2:]


@pytest.mark.parametrize(
    ("angles", "orientation", "right", "down", "to_detector"),
    [
        ((0, 0), ["L", "F"], (1, 0, 0), (0, 0, -1), (0, -1, 0)),
        ((0, 0), None, (1, 0, 0), (0, 0, -1), (0, -1, 0)),
        ((0, 0), ["R", "F"], (-1, 0, 0), (0, 0, -1), (0, -1, 0)),
        ((0, 0), ["H", "L"], (0, 0, 1), (1, 0, 0), (0, -1, 0)),
        ((90, 0), ["P", "F"], (0, 1, 0), (0, 0, -1), (1, 0, 0)),
        ((-90, 30), ["A", "FR"], (0, -1, 0), (-0.5, 0, -(0.75**0.5)), (-(0.75**0.5), 0, 0.5)),
    ],
)
def test_an_angiogram_knows_its_geometry(tmp_path, angles, orientation, right, down, to_detector):
    dicom(tmp_path / "run.dcm", **dict(zip(C_ARM, angles)), PatientOrientation=orientation)
    geometry = geometry_of({"frames": "run.dcm"}, tmp_path, "view 1")
    # Halfway from the isocentre to the detector, things are enlarged by 4/3 and not by 2.
    points = [(0, 0, 0), right, down, np.add(right, 250 * np.array(to_detector))]
    assert pixels(geometry, points) - (5.5, 4.5) == pytest.approx(np.array([(0, 0), (8, 0), (0, 4), (16 / 3, 0)]))
    assert geometry.absorbing is True


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"PositionerMotion": "DYNAMIC"}, "rotates"),
        ({"PositionerPrimaryAngleIncrement": [0, 1, 2, 3]}, "rotates"),
        ({"DistanceSourceToPatient": None, "ImagerPixelSpacing": None}, "DistanceSourceToPatient, ImagerPixelSpacing"),
        ({"PatientOrientation": ["A", "F"]}, "does not fit"),
    ],
)
def test_an_angiogram_without_one_geometry_is_refused(tmp_path, tags, words):
    with pytest.raises(InputError, match=words):
        geometry_of({"frames": dicom(tmp_path / "run.dcm", **tags).name}, tmp_path, "view 1")


@pytest.mark.parametrize("name", [None, "camera.yml", "camera.xml", "camera.json", "lists.json"])
def test_opencv_cameras(tmp_path, name):
    entry = {key: value.tolist() for key, value in PINHOLE.items()}
    if name == "lists.json":
        (tmp_path / name).write_text(json.dumps(entry))
        entry = {"camera": name}
    elif name:
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        storage.write("cameraMatrix", MATRIX)
        storage.write("distortion_coefficients", DISTORTION)
        storage.release()
        entry = {"camera": name, "rotation": cv2.Rodrigues(RVEC)[0].tolist(), "tvec": TVEC[:, None].tolist()}
    geometry = geometry_of(entry, tmp_path, "view 1")
    points = np.random.default_rng(0).uniform(-1, 1, (50, 3))
    recorded = cv2.projectPoints(points, RVEC, TVEC, MATRIX, DISTORTION)[0].reshape(-1, 2)
    assert geometry.undistort(recorded) == pytest.approx(pixels(geometry, points), abs=1e-3)
    assert geometry.absorbing is None


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"frames": "dye.tif"}, "where its camera is"),
        ({"projection": np.eye(4).tolist()}, "3 rows of 4"),
        ({"projection": [[1, 0, 0, 0], [2, 0, 0, 1], [0, 0, 0, 1]]}, "dependent"),
        ({"projection": np.eye(4)[:3].tolist(), "distortion": [0.1, 0, 0, 0]}, "one way"),
        ({"camera_matrix": MATRIX}, '"rvec" and "tvec"'),
        (PINHOLE | {"camera_matrix": MATRIX.T}, "Transpose"),
        ({"camera": "notes.yml"}, "not a file of OpenCV"),
        ({"camera": "lost.yml"}, "Check the path"),
    ],
)
def test_bad_cameras_are_refused(tmp_path, entry, words):
    (tmp_path / "notes.yml").write_text("left camera, 50 mm")
    with pytest.raises(InputError, match=words):
        geometry_of(entry, tmp_path, "view 1")
