"""The projection of an X-ray angiogram, from its XA Positioner Module (DICOM PS3.3, C.8.7.5).

Patient coordinates are in mm about the isocentre: x to the patient's left, y to the back, and z to the head.
"""

from __future__ import annotations

from itertools import permutations, product
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import InputError
from .. import discreetly
from .dicom import header_of

_NEEDED = (
    "PositionerPrimaryAngle",
    "PositionerSecondaryAngle",
    "DistanceSourceToDetector",
    "DistanceSourceToPatient",
    "ImagerPixelSpacing",
    "Rows",
    "Columns",
)
_TOWARDS = dict(zip("LPHRAF", np.vstack([np.eye(3), -np.eye(3)])))
_LEAST_AGREEMENT = 0.25  # the cosine between an axis of the image and the direction that the file names for it
_REMEDY = 'Give the view its "projection"'


def is_x_ray(path: Path) -> bool:
    with discreetly(path):
        return header_of(path).get("Modality") in ("XA", "RF", "DX", "CR")


def projection_of(path: Path) -> np.ndarray:
    """Takes (x, y, z, 1) to (column, row, 1) times the depth from the source."""
    header = header_of(path)
    with discreetly(path):
        if missing := [name for name in _NEEDED if header.get(name) in (None, "")]:
            raise InputError(f"{path} lacks {', '.join(missing)}. {_REMEDY}, or export the run with its geometry.")
        _check_at_rest(path, header)
        primary, secondary, to_detector, to_isocentre = (float(header.get(name)) for name in _NEEDED[:4])
        between_rows, between_columns = map(float, header.ImagerPixelSpacing)
        centre = (header.Columns - 1) / 2, (header.Rows - 1) / 2
        orientation = header.get("PatientOrientation")
    if not (0 < to_isocentre < to_detector and min(between_rows, between_columns) > 0):
        raise InputError(
            f"{path} has an impossible DistanceSourceToPatient, DistanceSourceToDetector or ImagerPixelSpacing. "
            f"{_REMEDY}."
        )
    # The angles are the detector's longitude, from the chest to the left, and its latitude, towards the head.
    (cos_a, cos_b), (sin_a, sin_b) = (own(np.radians([primary, secondary])) for own in (np.cos, np.sin))
    beam = np.array([sin_a * cos_b, -cos_a * cos_b, sin_b])
    upright = np.array([[cos_a, sin_a, 0], [sin_a * sin_b, -cos_a * sin_b, -cos_b]])  # as seen from the detector
    axes = _turned(path, upright, orientation) if orientation and any(orientation) else upright
    pose = np.column_stack([np.vstack([axes, beam]), [0, 0, to_isocentre]])
    focal = to_detector / between_columns, to_detector / between_rows
    return np.array([[focal[0], 0, centre[0]], [0, focal[1], centre[1]], [0, 0, 1]]) @ pose


def _check_at_rest(path: Path, header: Any) -> None:
    def is_set(*names: str) -> bool:
        return any(np.any(np.array(header.get(name) or 0, float)) for name in names)

    turns = is_set("PositionerPrimaryAngleIncrement", "PositionerSecondaryAngleIncrement")
    if turns or header.get("PositionerMotion") == "DYNAMIC":
        raise InputError(f"The positioner rotates during {path}. Give a run that was taken from one direction.")
    if header.get("TableMotion") == "DYNAMIC":
        raise InputError(f"The table moves during {path}. Give a run that was taken with the table at rest.")
    if is_set("DetectorPrimaryAngle", "DetectorSecondaryAngle"):
        raise InputError(f"The detector of {path} is tilted against the beam. {_REMEDY}.")


def _turned(path: Path, upright: np.ndarray, orientation: Any) -> np.ndarray:
    """The image's axes, flipped or swapped to point where letters such as L and F say. First letters count most."""
    contradiction = InputError(f"The PatientOrientation of {path} does not fit its positioner's angles. {_REMEDY}.")
    if isinstance(orientation, str) or len(orientation) != 2 or set("".join(orientation)) - set(_TOWARDS):
        raise contradiction
    named = np.array([sum((_TOWARDS[c] / 2**k for k, c in enumerate(word)), np.zeros(3)) for word in orientation])
    choices = [np.array(axes) * signs for axes in permutations(upright) for signs in product(([1], [-1]), repeat=2)]
    best = max(choices, key=lambda axes: (axes * named).sum())
    if (best * named).sum(1).min() < _LEAST_AGREEMENT:
        raise contradiction
    return best
