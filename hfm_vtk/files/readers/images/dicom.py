"""DICOM images and runs of X-ray frames, through pydicom. Of the header, only what describes the pixels is used."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from pydicom import Dataset, dcmread, encaps, uid
from pydicom.pixels import apply_modality_lut, get_decoder, pixel_array

from ....core.errors import InputError
from .. import damaged, discreetly
from .picture import check_frame_size

# Angiograms are often stored so, and pydicom would need further packages for them.
_CODECS: dict[str, Callable[[bytes], Any]] = {
    **dict.fromkeys((uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit), imagecodecs.jpeg8_decode),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
}
# The range of intensity that logarithmic values span, where no table says. It only scales ln(B / I).
_LOG_RANGE = np.log(1000)
_GROUPS = (
    "FramePixelDataPropertiesSequence",
    "PixelValueTransformationSequence",
    "PixelMeasuresSequence",
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "FrameContentSequence",
    "CardiacSynchronizationSequence",
)


class Image(NamedTuple):
    path: Path
    number: int  # in its file
    label: str
    tags: Dataset
    load: Callable[[], np.ndarray]
    time: float | None  # within its file's run


def header_of(path: Path) -> Dataset:
    with discreetly(path, "it does not begin as a DICOM file does"):
        return dcmread(path, stop_before_pixels=True)


def images_in(path: Path) -> list[Image]:
    header = header_of(path)
    with discreetly(path):
        if not header.get("Rows"):
            raise InputError(f"{path} is DICOM, but holds no image. Name the file of the run itself.")
        check_frame_size(path, header.Columns, header.Rows)
        count = int(header.get("NumberOfFrames") or 1)
        if not 0 < count <= path.stat().st_size:
            raise damaged(path, f"it claims {count:,} frames")
        stored, times = _decoder(path, header, count), _times(path, header, count)
        is_enhanced = "PerFrameFunctionalGroupsSequence" in header
        tags = [_with_functional_groups(header, index) for index in range(count if is_enhanced else 1)]
        curves = [_curve(path, own) for own in tags]

    def frame(index: int) -> np.ndarray:
        with discreetly(path, f"frame {index} cannot be decoded"):
            return curves[index * is_enhanced](stored(index))

    labels = [f"frame {index} of {path}" for index in range(count)] if count > 1 else [str(path)]
    return [Image(path, k, labels[k], tags[k * is_enhanced], partial(frame, k), times[k]) for k in range(count)]


def _times(path: Path, header: Dataset, count: int) -> list[Any]:
    """In seconds from the first frame. The file has milliseconds."""
    intervals = header.get("FrameTimeVector")
    if count > 1 and intervals:
        if np.size(intervals) != count:
            raise damaged(path, f"its FrameTimeVector has {np.size(intervals)} values for {count} frames")
        return (np.cumsum([0, *map(float, intervals[1:])]) / 1000).tolist()
    interval = float(header.get("FrameTime") or 0)
    return (np.arange(count) * interval / 1000).tolist() if count > 1 and interval > 0 else [None] * count


def _decoder(path: Path, header: Dataset, count: int) -> Callable[[int], np.ndarray]:
    syntax = header.file_meta.TransferSyntaxUID
    # One of many single frames keeps nothing in memory.
    whole = cache(partial(dcmread, path)) if count > 1 else partial(dcmread, path)
    if syntax in _CODECS and header.SamplesPerPixel == 1 and not header.PixelRepresentation:
        return lambda index: _CODECS[syntax](encaps.get_frame(whole().PixelData, index, number_of_frames=count))
    if syntax in uid.MPEGTransferSyntaxes or syntax.is_private or not get_decoder(syntax).is_available:
        raise InputError(f"The compression of {path} cannot be read. Export it as uncompressed DICOM.")
    return lambda index: pixel_array(whole() if syntax.is_deflated else path, index=index)


def _curve(path: Path, tags: Dataset) -> Callable[[np.ndarray], np.ndarray]:
    """From stored values to counts that grow in proportion to the intensity."""
    if tags.PhotometricInterpretation == "PALETTE COLOR":
        raise InputError(f"{path} is in false colours. Export it in shades of grey.")
    if tags.SamplesPerPixel > 1:
        return np.asarray
    logarithmic = tags.get("PixelIntensityRelationship") == "LOG"
    if logarithmic and tags.get("ModalityLUTSequence"):  # In an angiogram this table leads back to the intensity.
        return lambda stored: apply_modality_lut(stored, tags).astype(np.float32)
    # MONOCHROME1 only says how to show the values, so a stated sign goes before it.
    sign = tags.get("PixelIntensityRelationshipSign")
    inverted = sign < 0 if sign else tags.PhotometricInterpretation == "MONOCHROME1"
    levels = 2**tags.BitsStored
    stored_ends = np.array([0, levels - 1]) - tags.PixelRepresentation * (levels // 2)
    low, high = np.sort(apply_modality_lut(stored_ends, tags)).tolist()
    unchanged = [low, high] == stored_ends.tolist() and not tags.get("ModalityLUTSequence")

    def counts(stored: np.ndarray) -> np.ndarray:
        # Whole numbers stay so, since clipping is found in them.
        values = stored if unchanged else apply_modality_lut(stored, tags).astype(np.float32)
        values = (low + high - values.astype(float)).astype(values.dtype) if inverted else values
        if logarithmic:
            return (levels * np.exp((values.astype(float) - high) * _LOG_RANGE / (high - low))).astype(np.float32)
        return values

    return counts


def _with_functional_groups(header: Dataset, index: int) -> Dataset:
    """Enhanced files keep in groups what others have at the top."""
    shared, own = header.get("SharedFunctionalGroupsSequence", []), header.get("PerFrameFunctionalGroupsSequence", [])
    if not (shared or own):
        return header
    tags = Dataset()
    tags.update(header)
    tags.file_meta = header.file_meta
    for groups in (*shared[:1], *own[index : index + 1]):
        for group in _GROUPS:
            for item in groups.get(group, [])[:1]:
                tags.update(item)
    return tags
