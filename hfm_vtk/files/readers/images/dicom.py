"""DICOM images and runs of X-ray frames, through pydicom. Of the header, only what describes the pixels is used."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from pydicom import Dataset, dcmread, encaps, uid
from pydicom.pixels import apply_modality_lut, get_decoder, pixel_array

from ....core.errors import InputError
from .. import Series, damaged
from .picture import check_frame_size, series_of_frames

# Angiograms are often stored so, and pydicom would need further packages for them.
_CODECS: dict[str, Callable[[bytes], Any]] = {
    **dict.fromkeys((uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit), imagecodecs.jpeg8_decode),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
}
# The range of intensity that logarithmic values span, where no table says. It only scales ln(B / I).
_LOG_RANGE = np.log(1000)


@contextmanager
def discreetly(path: Path, fault: str = "its header cannot be read") -> Iterator[None]:
    """pydicom's warnings and errors quote the file, and so might a patient's details. None is passed on."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except InputError, PermissionError:
        raise
    except Exception:
        raise damaged(path, fault) from None


def header_of(path: Path) -> Dataset:
    with discreetly(path, "it does not begin as a DICOM file does"):
        return dcmread(path, stop_before_pixels=True)


def open_series(path: Path) -> Series:
    header = header_of(path)
    with discreetly(path):
        if not header.get("Rows"):
            raise InputError(f"{path} is DICOM, but holds no image. Name the file of the run itself.")
        check_frame_size(path, header.Columns, header.Rows)
        count = int(header.get("NumberOfFrames") or 1)
        if not 0 < count <= path.stat().st_size:
            raise damaged(path, f"it claims {count:,} frames")
        stored, curve = _decoder(path, header, count), _curve(path, header)
        times, annotated = _times(path, header, count), header.get("BurnedInAnnotation") == "YES"

    def frame(index: int) -> np.ndarray:
        with discreetly(path, f"frame {index} cannot be decoded"):
            return curve(stored(index))

    series = series_of_frames(path, [partial(frame, index) for index in range(count)])
    steps: list[Any] = list(series.steps)
    timed = [step._replace(load=replace(step.load, annotated=annotated), time=time) for step, time in zip(steps, times)]
    return series._replace(steps=timed)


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


def _curve(path: Path, header: Dataset) -> Callable[[np.ndarray], np.ndarray]:
    """From stored values to counts that grow in proportion to the intensity."""
    if header.PhotometricInterpretation == "PALETTE COLOR":
        raise InputError(f"{path} is in false colours. Export it in shades of grey.")
    if header.SamplesPerPixel > 1:
        return np.asarray
    tags = _with_functional_groups(header)
    logarithmic = tags.get("PixelIntensityRelationship") == "LOG"
    if logarithmic and tags.get("ModalityLUTSequence"):  # In an angiogram this table leads back to the intensity.
        return lambda stored: apply_modality_lut(stored, tags).astype(np.float32)
    # MONOCHROME1 only says how to show the values, so a stated sign goes before it.
    sign = tags.get("PixelIntensityRelationshipSign")
    inverted = sign < 0 if sign else header.PhotometricInterpretation == "MONOCHROME1"
    levels = 2**header.BitsStored
    stored_ends = np.array([0, levels - 1]) - header.PixelRepresentation * (levels // 2)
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


def _with_functional_groups(header: Dataset) -> Dataset:
    """Enhanced files keep in groups what others have at the top. Those of the first frame stand for all."""
    tags = Dataset()
    tags.update(header)
    tags.file_meta = header.file_meta
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for groups in header.get(name, [])[:1]:
            for group in ("FramePixelDataPropertiesSequence", "PixelValueTransformationSequence"):
                for item in groups.get(group, [])[:1]:
                    tags.update(item)
    return tags
