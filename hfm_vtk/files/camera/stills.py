"""The pictures that go with a recording: its background, flat field, mask and calibration."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ..finding import open_paths
from ..numbering import patterns
from ..readers import Series, format_of
from ..readers.images.picture import Picture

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

    def frames(self, shape: tuple[int, ...]) -> Iterator[tuple[np.ndarray, bool]]:
        """The pixels of each, and whether they are in colour. `shape` tells a stack in memory from one picture."""
        if self._pictures:
            return ((picture.first_layer(), picture.colour) for picture in self._pictures)
        pixels = np.asanyarray(self.source)
        is_stack = pixels.shape[1:3] == shape and pixels.shape[:2] != shape
        return ((frame, True) for frame in (pixels if is_stack else [pixels]))


def pictures_in(series: Series, name: str) -> list[Any]:
    if not all(isinstance(step.load, Picture) for step in series.steps):
        raise InputError(f"{name} is not all camera frames. Name images, a stack or a video.")
    return list(series.steps)


def without_stills(frames: list[Any], stills: Sequence[Path], name: str) -> list[Any]:
    """A background, a mask or a ruler often lies among the numbered frames."""
    files = list(dict.fromkeys(step.load.path for step in frames))
    if len(files) == 1:
        return frames
    named = {path.resolve() for path in stills}
    runs = patterns(file for file in files if file.resolve() not in named)
    kept = {file for run in runs.values() for file in run}
    numbered = [pattern for pattern, run in runs.items() if len(run) > len(runs)]
    if numbered:
        lone = {run[0] for run in runs.values() if len(run) == 1}
        # The first file of a run may lack its number, as in take.tif before take_1.tif.
        kept -= {file for file in lone if not numbered[0].startswith(file.name.split(".")[0])}
    if not kept:
        raise InputError(f"The background or the mask takes every file of {name}. Name only its own files.")
    return [step for step in frames if step.load.path in kept]
