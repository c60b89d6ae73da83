"""From a camera's counts to samples of the concentration on a grid."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..data.cloud import Cloud, Column
from ..data.layout import Pixels
from ..data.saturation import saturated
from .finding import open_paths
from .numbering import patterns
from .readers import Series, Step
from .readers.images.picture import Picture

_COLOURS = {"red": 0, "r": 0, "green": 1, "g": 1, "blue": 2, "b": 2}


@dataclass(frozen=True)
class Camera:
    """The options of `read` that describe a camera."""

    pixel_size: float | None = None
    channel: str | int | None = None
    background: Any = None
    dark_dye: bool = False
    binning: int | None = None
    mask: Any = None
    saturation: float | None = None

    def __post_init__(self) -> None:
        size = self.pixel_size
        if size is not None and not (isinstance(size, Real) and 0 < size < math.inf):
            raise InputError(f"pixel_size is {size!r}. Give the distance between pixels as a positive number.")
        if self.binning is not None and not (isinstance(self.binning, Integral) and self.binning > 0):
            raise InputError(f"binning is {self.binning!r}. Give the side of a block of pixels, such as 2.")
        if self.saturation is not None and not (isinstance(self.saturation, Real) and self.saturation > 0):
            raise InputError(f"saturation is {self.saturation!r}. Give the count at which pixels clip, or inf.")

    def given(self) -> list[str]:
        """The names of the options that are set. Some may be arrays, which `==` cannot tell from a default."""
        return [field.name for field in fields(self) if getattr(self, field.name) is not field.default]

    def develop(self, series: Series, name: str, timed: bool = True) -> Series:
        """Frames as steps on a grid; any other series as it is. `timed` says that no times are needed of it."""
        if not any(isinstance(step.load, Picture) for step in series.steps):
            if given := self.given():
                option = given[0].replace("_", "-")
                raise InputError(f"{name} has coordinates of its own. Leave out {given[0]}= or --{option}.")
            return series
        frames = _pictures(series, name)
        self._check_scales(frames[0], name, timed)
        if self.mask is None and any(step.load.annotated for step in frames):
            raise InputError(f"{name} has a patient's details written in its frames. Cover them with --mask.")
        background, mask = _Still(self.background, "background"), _Still(self.mask, "mask")
        frames = _without_stills(frames, background.sources + mask.sources, name)
        developer = _Developer(self, frames[0], background, mask)
        steps = [step._replace(load=partial(developer.cloud, step)) for step in frames]
        sources = [*series.sources, *background.sources, *mask.sources]
        return Series(steps, sources, black_level=developer.black_level, from_camera=True)

    def _check_scales(self, first: Any, name: str, timed: bool) -> None:
        """Either would rescale the velocity, so neither is taken from the file."""
        needs = []
        if self.pixel_size is None:
            needs.append("the distance between pixels with pixel_size= or --pixel-size")
        stated = ""
        if not timed and first.time is None:
            needs.append("the time between frames with dt= or --dt")
            if rate := first.load.rate:
                stated = f" It stores {rate:.6g} frames a second (dt {1 / rate:.6g}), which may be a playback rate."
        if needs:
            raise InputError(f"{name} holds camera frames.{stated} Give {', and '.join(needs)}.")


def _pictures(series: Series, name: str) -> list[Any]:
    if not all(isinstance(step.load, Picture) for step in series.steps):
        raise InputError(f"{name} is not all camera frames. Name images, a stack or a video.")
    return list(series.steps)


def _without_stills(frames: list[Any], stills: Sequence[Path], name: str) -> list[Step]:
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


class _Still:
    """A background or a mask: an array, or files with one frame or several."""

    def __init__(self, source: Any, option: str) -> None:
        self.sources: list[Path] = []
        self.frames: list[tuple[Callable[[], np.ndarray], bool]] = []
        self.label = f"The {option}"
        if isinstance(source, (str, os.PathLike)):
            series, self.label = open_paths([source]), f"The {option} {source}"
            pictures: list[Any] = [step.load for step in _pictures(series, self.label)]
            self.sources = list(series.sources)
            self.frames = [(next(iter(picture.layers.values())), picture.colour) for picture in pictures]
        elif source is not None:
            self.frames = [(partial(np.asarray, source), True)]


class _Developer:
    """Does the same to every frame of a series."""

    def __init__(self, camera: Camera, first: Any, background: _Still, mask: _Still) -> None:
        self._camera, self._side = camera, camera.binning or 1
        pixels = next(iter(first.load.layers.values()))()
        self._shape = pixels.shape[:2]
        rows, columns = (size // self._side for size in self._shape)
        if min(rows, columns) < 2:
            raise InputError(f"{first.label} has {columns} x {rows} pixels after binning. At least 2 x 2 are needed.")
        self._background = None
        if background.frames:
            counts = (self._counts(load(), colour, background.label) for load, colour in background.frames)
            self._background = sum(frame.astype(np.float32) for frame in counts) / np.float32(len(background.frames))
        self._hidden = self._hidden_by(mask) if mask.frames else None
        self.black_level: float | None = 0.0
        if camera.dark_dye:
            # Over a background the lighting cancels. Without one, counts are turned over so that more is more dye.
            self.black_level = None if background.frames else float(np.nanmax(pixels))
        size = float(camera.pixel_size or 0)
        axes = [(np.arange(count) * self._side + (self._side - 1) / 2) * size for count in (columns, rows)]
        seen = None if self._hidden is None else self._on_grid(self._hidden) == 0
        self._grid = Pixels([*axes, np.zeros(1)], seen, fixed_extent=not _may_have_holes(pixels))

    def cloud(self, step: Any) -> Cloud:
        layers = step.load.layers.items()
        return Cloud(self._grid, {name: Column(1, partial(self._values, load, step)) for name, load in layers})

    def _values(self, load: Callable[[], np.ndarray], step: Any) -> np.ndarray:
        values = self._counts(load(), step.load.colour, step.label)
        if self._camera.dark_dye and self._background is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                values = np.log(self._background / values)  # Beer and Lambert's law.
        elif self._camera.dark_dye:
            values = np.float32(self.black_level) - values
        elif self._background is not None:
            values = values - self._background
        return self._on_grid(values if self._hidden is None else _blanked(values, self._hidden))

    def _counts(self, pixels: np.ndarray, colour: bool, label: str) -> np.ndarray:
        """The chosen channel, with NaN where it was clipped."""
        self._check_shape(pixels, label)
        channels = [pixels] if pixels.ndim == 2 else _channels(pixels, self._camera.channel, colour, label)
        for index, counts in enumerate(channels):
            masked, counts = np.ma.getmask(counts), np.ma.filled(counts, 0)
            clipped = saturated(counts, self._camera.saturation)
            missing = masked if clipped is None else masked | clipped
            channels[index] = _blanked(counts, missing) if missing.any() else counts
        return channels[0] if len(channels) == 1 else np.asarray(np.mean(channels, axis=0, dtype=np.float32))

    def _hidden_by(self, mask: _Still) -> np.ndarray:
        pixels = mask.frames[0][0]()
        self._check_shape(pixels, mask.label)
        level = pixels if pixels.ndim == 2 else pixels[..., :3].max(axis=2)
        hidden = ~(level > level.max() / 2)
        if hidden.all() or len(mask.frames) > 1:
            raise InputError(f"{mask.label} must be one image, white where there is fluid and black elsewhere.")
        return hidden

    def _check_shape(self, pixels: np.ndarray, label: str) -> None:
        if pixels.shape[:2] != self._shape:
            found, first = (" x ".join(map(str, shape[1::-1])) for shape in (pixels.shape, self._shape))
            raise InputError(f"{label} has {found or 1} pixels, but the first frame has {first}. Give one size.")

    def _on_grid(self, values: np.ndarray) -> np.ndarray:
        """The bottom row first, in blocks. A block with a missing pixel is missing: the rest would be biased."""
        values, side = values[::-1], self._side
        if side > 1:
            rows, columns = (size // side * side for size in values.shape)
            kind = np.result_type(values, np.float32)
            strips = values[:rows, :columns].reshape(-1, side, columns).mean(axis=1, dtype=kind)
            values = np.mean([strips[:, offset::side] for offset in range(side)], axis=0)
        return values.flatten()


def _channels(pixels: np.ndarray, wanted: str | int | None, colour: bool, label: str) -> list[np.ndarray]:
    count, name = pixels.shape[2], str(wanted).strip().lower()
    if name in ("grey", "gray") or (wanted is None and colour):
        # The last of two or four is transparency.
        return [pixels[..., index] for index in range((3 if count > 2 else 1) if colour else count)]
    index = int(name) - 1 if name.isdecimal() else _COLOURS.get(name, -1) if colour else -1
    if not 0 <= index < count:
        choices = "red, green, blue or grey" if colour else f"a number from 1 to {count}"
        raise InputError(f"{label} has {count} channels. Give channel= or --channel as {choices}.")
    return [pixels[..., index]]


def _may_have_holes(pixels: np.ndarray) -> bool:
    return pixels.dtype.kind == "f" or np.ma.getmask(pixels) is not np.ma.nomask


def _blanked(values: np.ndarray, where: Any) -> np.ndarray:
    values = values.astype(np.result_type(values, np.float32))
    values[where] = np.nan
    return values
