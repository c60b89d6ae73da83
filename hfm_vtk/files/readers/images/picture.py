"""A camera's frame as its file holds it: pixels without coordinates."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ....core.errors import InputError
from .. import Series, Step

MOST_PIXELS = 2**27
MOST_CHANNELS = 4
COUNTS = "intensity"


@dataclass(frozen=True)
class Picture:
    """Stands for a step's `load`, until a `Camera` gives the pixels a place."""

    path: Path
    layers: Mapping[str, Callable[[], np.ndarray]]  # Each gives (rows, columns[, channels]), the top row first.
    colour: bool = True  # Whether any channels are red, green and blue, and not separate signals.
    rate: float | None = None  # The frames a second that the file states.
    annotated: bool = False  # Whether the file says that a patient's details are written in the pixels.
    stamped: bool = False  # Whether its step's time is a stamp of the camera's, which `dt` must not contradict.
    spacing: tuple[float, float] | None = None  # From column to column and upward from row to row, if the file says.
    origin: tuple[float, float] = (0, 0)  # Where it then puts the bottom left pixel.
    depths: tuple[float, ...] = ()  # Of a volume's planes, in pixel widths. They are then each layer's first axis.
    white_is_zero: bool = False  # Whether counts are shown as a negative, which matters in a mask.
    may_be_stack: bool = False  # Whether its colours may be frames, as tifffile saves a stack of three or four.

    def first_layer(self) -> np.ndarray:
        return next(iter(self.layers.values()))()

    def __call__(self) -> NoReturn:
        raise InputError(f"{self.path} is an image, which has no coordinates. Give pixel_size= or --pixel-size.")


def series_of_frames(
    path: Path,
    frames: Sequence[Callable[[], np.ndarray]],
    colour: bool = True,
    rate: float | None = None,
    stamps: Sequence[float] | None = None,
    **traits: Any,
) -> Series:
    """`stamps` are the frames' own times in seconds. A `rate` may be that of playback, so it is only quoted."""
    labels = [str(path)] if len(frames) == 1 else [f"frame {index} of {path}" for index in range(len(frames))]
    pictures = [Picture(path, {COUNTS: frame}, colour, rate, stamped=stamps is not None, **traits) for frame in frames]
    times = [None] * len(frames) if stamps is None else stamps
    return Series([Step(*step) for step in zip(labels, pictures, times)], [path])


def frames_of_array(source: Any, label: str) -> Any:
    """From an array (time, row, column[, channel]), a list of frames, or one grey frame."""
    frames = [source] if getattr(source, "ndim", 3) <= 2 else source
    for frame in frames[:1] if isinstance(frames, np.ndarray) else frames:
        # A narrow frame is one colour picture, or a table of points, taken apart along the wrong axis.
        is_picture = frame.ndim == 2 or (frame.ndim == 3 and 0 < frame.shape[2] <= MOST_CHANNELS)
        if not is_picture or frame.shape[1] <= MOST_CHANNELS or frame.dtype.kind not in "buif":
            raise InputError(
                f"A frame of {label} is {frame.dtype} shaped {frame.shape}. Give real numbers as (time, row, column) "
                "or (time, row, column, channel), or points and volumes as an .npz or with Snapshots.from_arrays."
            )
    return frames


def turned_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """By the numbers of TIFF and Exif, from 1 to 8."""
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def check_frame_size(path: Path, *sides: int) -> None:
    if math.prod(sides) > MOST_PIXELS:
        raise InputError(
            f"{path} claims frames of {' x '.join(map(str, sides))}, above the limit of {MOST_PIXELS:,} pixels. "
            "If it is not damaged, crop it."
        )
