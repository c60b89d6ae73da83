"""Where the camera of a view stands: from a matrix, from OpenCV's calibration, or from an angiogram's own header."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError
from ..readers import DICOM, format_of

# What OpenCV's samples and the usual scripts call each part in their files, without case and underscores.
_SPELLINGS = {
    "camera_matrix": ("cameramatrix", "k", "mtx", "intrinsics"),
    "distortion": ("distortion", "distortioncoefficients", "distcoeffs", "distcoeff", "dist", "d"),
    "rvec": ("rvec", "rvecs", "rotationvector"),
    "rotation": ("rotation", "rotationmatrix", "r"),
    "tvec": ("tvec", "tvecs", "translation", "translationvector", "t"),
}
_DISTORTION_SIZES = (4, 5, 8, 12, 14)
GEOMETRY_KEYS = ("projection", "camera", *_SPELLINGS, "absorbing")


class ViewGeometry(NamedTuple):
    projection: np.ndarray  # (3, 4), from (x, y, z, 1) to a multiple of (column, row, 1)
    undistort: Callable[[np.ndarray], np.ndarray] | None  # from recorded (n, 2) pixels to those of the projection
    absorbing: bool | None  # None if nothing says


def geometry_of(entry: Mapping[str, Any], folder: Path, label: str) -> ViewGeometry:
    """For one entry of a views.json in `folder`, which messages call `label`."""
    given = {key: entry[key] for key in GEOMETRY_KEYS if entry.get(key) is not None}
    absorbing, dicom = given.pop("absorbing", None), _dicom_file(entry.get("frames"), folder)
    if absorbing is not None and not isinstance(absorbing, bool):
        raise InputError(f'"absorbing" of {label} is {absorbing!r}. Give true or false.')
    if dicom:
        from ..readers.images import c_arm

        absorbing = True if absorbing is None and c_arm.is_x_ray(dicom) else absorbing
        if not given:
            return ViewGeometry(c_arm.projection_of(dicom), None, absorbing)
    if not given:
        raise InputError(
            f'{label} does not say where its camera is. Give "projection", or "camera_matrix" with "rvec" and "tvec", '
            'or an OpenCV file as "camera", or one DICOM angiogram as "frames".'
        )
    if "projection" not in given:
        stored = _stored_camera(folder / str(given.pop("camera"))) if "camera" in given else {}
        if given.keys() & {"rvec", "rotation"}:
            stored = {key: value for key, value in stored.items() if key not in ("rvec", "rotation")}
        return ViewGeometry(*_pinhole(stored | given, label), absorbing)
    if len(given) > 1:
        raise InputError(f'{label} has both "projection" and "{list(given)[1]}". Describe its camera in one way.')
    return ViewGeometry(_checked_projection(_numbers(given, "projection", label, 3, 4), label), None, absorbing)


def _dicom_file(frames: Any, folder: Path) -> Path | None:
    path = folder / frames if isinstance(frames, (str, Path)) else None
    if path is None or format_of(path) != DICOM:
        return None
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    return path


def _numbers(parts: Mapping[str, Any], key: str, label: str, *shape: int) -> np.ndarray:
    """A matrix may be written as one row, and a vector as a column."""
    try:
        numbers = np.array(parts[key], float).squeeze()
    except TypeError, ValueError:
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all() or (shape and numbers.shape not in (shape, (np.prod(shape),))):
        wanted = f"{shape[0]} rows of {shape[1]}" if len(shape) == 2 else shape[0] if shape else "a list of"
        raise InputError(f'"{key}" of {label} is not {wanted} finite numbers. Correct it.')
    return numbers.reshape(shape or -1)


def _checked_projection(projection: np.ndarray, label: str) -> np.ndarray:
    parallel = not projection[2, :3].any()
    rows = projection[: 2 if parallel else 3, :3]
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not projection[2].any() or not lengths.all() or np.linalg.matrix_rank(rows / lengths, 1e-9) < len(rows):
        raise InputError(
            f"The projection of {label} has dependent rows, so it gives no picture. "
            "Correct it. For parallel rays its last row is 0, 0, 0, 1."
        )
    return projection


def _pinhole(parts: Mapping[str, Any], label: str) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray] | None]:
    turn = "rotation" if "rotation" in parts else "rvec"
    if missing := [f'"{key}"' for key in ("camera_matrix", turn, "tvec") if key not in parts]:
        raise InputError(f"{label} lacks {' and '.join(missing)}. Add what OpenCV's calibrateCamera or solvePnP gave.")
    matrix = _numbers(parts, "camera_matrix", label, 3, 3)
    if np.tril(matrix, -1).any() or matrix[2, 2] != 1:
        raise InputError(
            f'"camera_matrix" of {label} does not end in the row 0, 0, 1. Transpose it if it is MATLAB\'s.'
        )
    pose = np.column_stack([_rotation(parts, label), _numbers(parts, "tvec", label, 3)])
    distortion = _numbers(parts, "distortion", label) if "distortion" in parts else np.zeros(0)
    if distortion.any() and len(distortion) not in _DISTORTION_SIZES:
        raise InputError(f'"distortion" of {label} has {len(distortion)} numbers. Give k1, k2, p1, p2[, k3...].')
    undistort = partial(_undistorted, matrix, distortion) if distortion.any() else None
    return _checked_projection(matrix @ pose, label), undistort


def _rotation(parts: Mapping[str, Any], label: str) -> np.ndarray:
    import cv2

    if "rotation" not in parts:
        return np.asarray(cv2.Rodrigues(_numbers(parts, "rvec", label, 3))[0])
    rotation = _numbers(parts, "rotation", label, 3, 3)
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.01 or np.linalg.det(rotation) < 0:
        raise InputError(f'"rotation" of {label} stretches or mirrors. Give the rotation from the world to the camera.')
    if "rvec" in parts and np.abs(rotation - _rotation({"rvec": parts["rvec"]}, label)).max() > 0.01:
        raise InputError(f'"rvec" and "rotation" of {label} disagree. Give one of them.')
    return rotation


def _undistorted(matrix: np.ndarray, distortion: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    import cv2

    if not len(pixels):
        return np.empty((0, 2))
    # The default of five rounds leaves whole pixels in the corners of a wide lens.
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)
    points = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
    return np.asarray(cv2.undistortPoints(points, matrix, distortion, P=matrix, criteria=until)).reshape(-1, 2)


def _stored_camera(path: Path) -> dict[str, Any]:
    import cv2

    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {name.lower().replace("_", ""): storage.getNode(name) for name in storage.root().keys()}  # noqa: SIM118
        stored = {name: _contents(node) for name, node in nodes.items()}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (cv2.error, SystemError) as error:
        raise InputError(f"{path} is not a file of OpenCV's. Write it with cv2.FileStorage.") from error
    if stored.get("fisheyemodel") or stored.get("distortionmodel") in ("equidistant", "fisheye"):
        raise InputError(f"{path} describes a fisheye lens. Undistort the frames, and give their pinhole camera.")
    return {key: stored[name] for key, names in _SPELLINGS.items() for name in reversed(names) if name in stored}


def _contents(node: Any) -> Any:
    if node.isMap():  # A matrix, or what else has its numbers as data.
        return _contents(node.getNode("data"))
    if node.isSeq():
        return [_contents(node.at(index)) for index in range(node.size())]
    return node.string() if node.isString() else None if node.empty() else node.real()
