"""DaVis's .im7 images and .vc7 vectors, through LaVision's lvpyio."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import Any

import lvpyio
import numpy as np

from ....core.errors import InputError
from ....data.cloud import Cloud, Column
from ....data.layout import Grid
from .. import Series, Step, as_damage
from ..images.picture import series_of_frames
from .units import speed_factor


def open_series(path: Path) -> Series:
    first = _frames(path)[0]
    stamp = re.match(r"([\d.]+) .s", str(first.attributes.get("AcqTimeSeries", "")))
    time = float(stamp[1]) / 1e6 if stamp else None
    if hasattr(first, "grid"):
        return Series([Step(str(path), partial(_vectors, path), time)], [path])
    x, y = first.scales.x, first.scales.y
    if len(first) > 1 or first.attributes.get("RGBFrame", "0") != "0":
        raise InputError(f"{path} holds a volume or a colour sensor's mosaic. Export it as TIFF.")
    origin = x.offset + x.slope / 2, y.offset + y.slope * (first.shape[0] - 0.5)
    scale = {} if x.unit in ("", "pixel") else {"spacing": (x.slope, -y.slope), "origin": origin}
    stamps = None if time is None else [time]
    return series_of_frames(path, [partial(_pixels, path)], False, None, stamps, **scale)


def _frames(path: Path) -> list[Any]:
    with as_damage(path, Exception):
        return list(lvpyio.read_buffer(str(path)).frames)


def _pixels(path: Path) -> np.ndarray:
    """Several cameras or exposures are channels."""
    frames = [frame.as_masked_array() for frame in _frames(path)]
    return frames[0] if len(frames) == 1 else np.ma.dstack(frames)


def _vectors(path: Path) -> Cloud:
    frame, *others = _frames(path)
    if others:
        raise InputError(f"{path} holds the vectors of {len(others) + 1} cameras. Merge them, or export one.")
    planes = np.ma.stack([frame.as_masked_array(plane).view((float, 2 + frame.is_3c)) for plane in range(len(frame))])
    scales = frame.scales
    # A vector stands in the middle of its window.
    axes = [
        own.offset + own.slope * step * (np.arange(count) + (0.5 if count > 1 else 0))
        for own, step, count in zip((scales.x, scales.y, scales.z), vars(frame.grid).values(), planes.shape[2::-1])
    ]
    values = planes.filled(np.nan).reshape(-1, planes.shape[-1]) * speed_factor(scales.x.unit, scales.i.unit)
    return Cloud(Grid(axes), {"velocity": Column(values.shape[1], lambda: values)})
