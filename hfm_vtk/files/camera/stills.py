"""The pictures that go with a recording: its background, flat field, mask and calibration."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...data.missing import items_left_out
from ..finding import open_paths
from ..numbering import patterns, recordings
from ..readers import DICOM, Series, format_of
from ..readers.images.picture import Picture, series_of_frames

_TABLES = ("arrays.table", "solvers.tecplot")


class Still:
    """An array, or files with one frame or several."""

    def __init__(self, source: Any, option: str, may_be_table: bool = False) -> None:
        self.source, self.is_given, self.label = source, source is not None, f"The {option}"
        self.sources: list[Path] = []
        self.table: Path | None = None
        self._pictures: list[Picture] = []
        if not isinstance(source, (str, os.PathLike)):
            return
        self.label, path = f"The {option} {source}", Path(os.path.expanduser(source))  # noqa: PTH111
        if may_be_table and path.is_file() and format_of(path) in _TABLES:
            self.table, self.sources = path, [path]
        else:
            series = open_paths([source])
            self._pictures = [step.load for step in pictures_in(series, self.label)]
            self.sources = list(series.sources)

    @property
    def white_is_zero(self) -> bool:
        return any(picture.white_is_zero for picture in self._pictures)

    def frames(self, shape: tuple[int, ...]) -> Iterator[tuple[np.ndarray, bool]]:
        """The pixels of each, and whether they are in colour. `shape` tells a stack in memory from one picture."""
        if self._pictures:
            return ((picture.first_layer(), picture.colour) for picture in self._pictures)
        pixels = np.ma.asanyarray(self.source) if isinstance(self.source, (list, tuple)) else np.asanyarray(self.source)
        is_stack = pixels.shape[1:3] == shape and pixels.shape[:2] != shape
        return ((frame, True) for frame in (pixels if is_stack else [pixels]))


def pictures_in(series: Series, name: str) -> list[Any]:
    if not all(isinstance(step.load, Picture) for step in series.steps):
        raise InputError(f"{name} is not all camera frames. Name images, a stack or a video.")
    return list(series.steps)


def with_small_stacks_split(frames: list[Any]) -> list[Any]:
    """Colour planes are those of one picture where all the files of its run have them, and otherwise frames."""
    doubtful = {step.load.path for step in frames if step.load.may_be_stack}
    if not doubtful:
        return frames
    for run in patterns(step.load.path for step in frames).values():
        if len(run) > 1 and doubtful.issuperset(run):
            doubtful.difference_update(run)
    return [own for step in frames for own in (_planes(step.load) if step.load.path in doubtful else [step])]


def _planes(picture: Picture) -> Sequence[Any]:
    pixels = picture.first_layer()
    return series_of_frames(picture.path, [partial(pixels.take, k, axis=2) for k in range(pixels.shape[2])]).steps


def without_stills(frames: list[Any], stills: Sequence[Path], name: str) -> tuple[list[Any], list[str]]:
    """The recording's frames, and a phrase for the others. A background, a mask or a ruler often lies among them."""
    lengths = Counter(step.load.path for step in frames)
    if len(lengths) == 1:
        return frames, []
    named = {path.resolve() for path in stills}
    files = [file for file in lengths if file.resolve() not in named]
    if not files:
        raise InputError(f"The background or the mask takes every file of {name}. Name only its own files.")
    runs = [files] if format_of(files[0]) == DICOM else recordings(files)  # DICOM goes by its headers.
    longest = max(runs, key=len)
    strays = [run[0] for run in runs if len(run) == 1]
    if len(longest) < len(runs) or len(longest) == 1:  # No numbered run stands out, so only a stack can.
        strays = [file for file in strays if lengths[file] == 1 and any(lengths[own] > 1 for own in files)]
    for file in strays:
        if lengths[file] > sum(lengths[own] for own in longest):
            raise InputError(f"{name} holds more than one series: {file.name}, and {longest[0].name} on. Name one.")
    kept = set(files).difference(strays)
    left_out = items_left_out([file.name for file in strays], "not numbered with the frames")
    return [step for step in frames if step.load.path in kept], left_out
