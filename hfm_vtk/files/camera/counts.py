"""One count for each pixel of a frame, with NaN where the sensor gave none."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ...data.missing import blanked, no_data_marks
from .saturation import saturated
from .stills import Still

_COLOURS = {"red": 0, "r": 0, "green": 1, "g": 1, "blue": 2, "b": 2}


class Sensor(NamedTuple):
    shape: tuple[int, ...]  # rows and columns
    channel: str | int | None = None
    saturation: float | None = None

    def counts(self, pixels: np.ndarray, colour: bool, label: str) -> np.ndarray:
        """The chosen channel, with NaN where it was masked or clipped."""
        self._check_shape(pixels, label)
        channels = [pixels] if pixels.ndim == 2 else _channels(pixels, self.channel, colour, label)
        for index, counts in enumerate(channels):
            masked, counts = np.ma.getmask(counts), np.ma.filled(counts, 0)
            if (marks := no_data_marks(counts)) is not None:  # before a background or binning disguises them
                masked, counts = masked | marks, np.where(marks, 0, counts)
            clipped = saturated(counts, self.saturation)
            missing = masked if clipped is None else masked | clipped
            channels[index] = blanked(counts, missing) if missing.any() else counts
        return channels[0] if len(channels) == 1 else np.asarray(np.mean(channels, axis=0, dtype=np.float32))

    def unclipped(self) -> Sensor:
        return self._replace(saturation=np.inf)

    def mean_of(self, still: Still) -> np.ndarray:
        total, number = np.zeros(self.shape, np.float32), 0
        for pixels, colour in still.frames(self.shape):
            total, number = total + self.counts(pixels, colour, still.label).astype(np.float32), number + 1
        return total / np.float32(number)

    def whiteness(self, mask: Still) -> np.ndarray:
        """From 0 to 1, and above a half in the fluid."""
        (pixels, _), *others = islice(mask.frames(self.shape), 2)
        self._check_shape(pixels, mask.label)
        level = np.nan_to_num(np.ma.filled(pixels if pixels.ndim == 2 else pixels[..., :3].max(axis=2), 0))
        if mask.white_is_zero:
            level = (level.max() or 1) - level.astype(np.float32)
        if others or not level.max() > 0:
            raise InputError(f"{mask.label} must be one image, white where there is fluid and black elsewhere.")
        return np.asarray(level.astype(np.float32) / np.float32(level.max()))

    def hidden_by(self, mask: Still) -> np.ndarray:
        return self.whiteness(mask) <= 0.5

    def _check_shape(self, pixels: np.ndarray, label: str) -> None:
        if pixels.shape[:2] != self.shape:
            found, first = (" x ".join(map(str, shape[1::-1])) for shape in (pixels.shape, self.shape))
            raise InputError(f"{label} has {found or 1} pixels, but the first frame has {first}. Give one size.")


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


def may_have_holes(pixels: np.ndarray) -> bool:
    return pixels.dtype.kind == "f" or np.ma.getmask(pixels) is not np.ma.nomask
