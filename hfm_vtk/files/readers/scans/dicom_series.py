"""DICOM images in order: a run of frames, or slices that form volumes over time, in one file or in many."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydicom.valuerep import DA, DT, TM

from ....core.errors import InputError
from .. import Series, Step, discreetly
from ..images.dicom import Image, images_in
from ..images.picture import COUNTS, Picture
from .voxels import Voxels

_ALIKE = ("Rows", "Columns", "EchoNumbers", "ImageType", "PixelSpacing", "ImageOrientationPatient")


def open_series(path: Path) -> Series:
    return open_files([path])


def open_files(files: Sequence[Path]) -> Series:
    images = [image for file in files for image in images_in(file)]
    where = files[0] if len(files) == 1 else files[0].parent
    with discreetly(where):
        slices = _by_slice(images, where)
        times = _put_in_order(slices, where)
        first = slices[0][0]
        spacing = _spacing(first.tags)
        if len(slices) > 1:
            voxels = _voxels([own[0].tags for own in slices], spacing, where)
            loads = [partial(voxels.holding, partial(_volume, own)) for own in zip(*slices)]
            return Series([Step(f"volume {k} of {where}", load, times[k]) for k, load in enumerate(loads)], files)
        annotated = any(image.tags.get("BurnedInAnnotation") == "YES" for image in images)
    pictures = [Picture(own.path, {COUNTS: own.load}, annotated=annotated, spacing=spacing) for own in slices[0]]
    return Series([Step(own.label, picture, time) for own, picture, time in zip(slices[0], pictures, times)], files)


def _by_slice(images: list[Image], where: Path) -> list[list[Image]]:
    """The images at each place, along the normal of their plane."""
    for name in _ALIKE:
        values = [np.ravel(image.tags.get(name) or ()) for image in images]
        same: Any = partial(np.allclose, atol=1e-3) if name in _ALIKE[-2:] else np.array_equal
        if not all(own.shape == values[0].shape and same(own, values[0]) for own in values):
            raise InputError(f"The DICOM images in {where} differ in {name}. Give those of one series and one kind.")
    axes = np.reshape(images[0].tags.get("ImageOrientationPatient") or np.zeros(6), (2, 3))
    found, normal = defaultdict(list), np.cross(*axes)
    for image in images:
        found[round(float(normal @ np.array(image.tags.get("ImagePositionPatient") or (0, 0, 0))), 2)].append(image)
    slices = [found[height] for height in sorted(found)]
    # Some scanners start a series at each time, and some for each slice.
    series = {len({image.tags.get("SeriesInstanceUID") for image in own}) for own in slices}
    if series - {1, len(slices[0])}:
        raise InputError(f"{where} holds more than one DICOM series. Give a folder or a pattern that has one.")
    if len(counts := set(map(len, slices))) > 1:
        raise InputError(
            f"The DICOM slices in {where} have from {min(counts)} to {max(counts)} times. Restore the missing files."
        )
    return slices


def _put_in_order(slices: list[list[Image]], where: Path) -> list[Any]:
    """Sort each slice's images by the first clock that tells them apart. Gives the seconds from the first."""
    clocks = [_in_run, _acquired, _since_heartbeat, _created]
    is_cardiac_cycle = int(slices[0][0].tags.get("CardiacNumberOfImages") or 0) > 1
    for clock in [_since_heartbeat] * is_cardiac_cycle + clocks + [_phase, _number]:
        readings = [[clock(image) for image in own] for own in slices]
        if all(None not in own and len(set(own)) == len(own) for own in readings):
            break
    else:
        if any(image.number for image in slices[0]) and len({image.path for image in slices[0]}) > 1:
            raise InputError(f"{where} holds more than one DICOM run. Name the file of one.")
        return [None] * len(slices[0])  # They stay in the order of their names.
    for own in slices:
        own.sort(key=clock)
    means = np.sort(np.array(readings, float), axis=1).mean(0)
    if clock in clocks and len(means) > 1:
        return (means - means[0]).round(6).tolist()
    if len(gaps := np.diff(means)) and gaps.max() > 1.5 * gaps.min():
        raise InputError(f"The DICOM images in {where} have no times, and a gap in their numbers. Restore the files.")
    interval = float(slices[0][0].tags.get("FrameTime") or 0) / 1000
    return [k * interval if interval and len(means) > 1 else None for k in range(len(means))]


def _in_run(image: Image) -> float | None:
    return image.time


def _acquired(image: Image) -> float | None:
    stamp = image.tags.get("FrameAcquisitionDateTime") or image.tags.get("AcquisitionDateTime")
    if stamp and len(stamp) > len("YYYYMMDD"):
        return _seconds(DT(stamp), DT(stamp))
    return _seconds(DA(image.tags.get("AcquisitionDate") or ""), TM(image.tags.get("AcquisitionTime") or ""))


def _created(image: Image) -> float | None:
    return _seconds(DA(image.tags.get("ContentDate") or ""), TM(image.tags.get("ContentTime") or ""))


def _seconds(date: Any, time: Any) -> Any:
    """From about the year 2000, since a float of the seconds from year 1 has only five decimals."""
    days = date.toordinal() - 730_000 if date else 0
    return (
        None
        if time is None
        else ((days * 24 + time.hour) * 60 + time.minute) * 60 + time.second + time.microsecond / 1e6
    )


def _since_heartbeat(image: Image) -> float | None:
    delay = image.tags.get("NominalCardiacTriggerDelayTime", image.tags.get("TriggerTime"))
    return None if delay is None else float(delay) / 1000


def _phase(image: Image) -> Any:
    return image.tags.get("TemporalPositionIndex", image.tags.get("TemporalPositionIdentifier"))


def _number(image: Image) -> Any:
    return image.tags.get("InstanceNumber")


def _spacing(tags: Any) -> tuple[float, float] | None:
    """Along a row and down a column, in mm. That of an X-ray detector is scaled to the isocentre."""
    spacing, scale = tags.get("PixelSpacing"), 1.0
    if not spacing and tags.get("DistanceSourceToPatient") and tags.get("DistanceSourceToDetector"):
        spacing, scale = tags.get("ImagerPixelSpacing"), tags.DistanceSourceToPatient / tags.DistanceSourceToDetector
    return (scale * spacing[1], scale * spacing[0]) if spacing and min(spacing) > 0 else None


def _voxels(slices: list[Any], spacing: tuple[float, float] | None, where: Path) -> Voxels:
    if spacing is None or slices[0].SamplesPerPixel > 1 or slices[0].get("BurnedInAnnotation") == "YES":
        raise InputError(f"The slices in {where} lack PixelSpacing, or show colours or text. Export the original ones.")
    corners = np.array([tags.ImagePositionPatient for tags in slices], float)
    axes, counts = np.reshape(slices[0].ImageOrientationPatient, (2, 3)), (slices[0].Columns, slices[0].Rows)
    in_plane = [np.outer(np.arange(count) * step, axis) for count, step, axis in zip(counts, spacing, axes)]
    return Voxels(corners[0], [*in_plane, corners - corners[0]])


def _volume(images: Sequence[Image]) -> np.ndarray:
    return np.stack([image.load() for image in images]).T
