"""From counts to what grows with the concentration, pixel by pixel."""

from __future__ import annotations

import numpy as np

from ...core.errors import InputError
from ...data.missing import blanked
from .counts import Sensor
from .stills import Still

_MOST_CLIPPED = 0.5  # of the pixels in the fluid
_GLINT = 4 / 3  # times the background
_BRIGHT = 95  # the percentile that stands for the lit part of a flat field
_DIM = 0.05  # of that; dividing by less would give noise
_LEAST_FLAT = 0.02  # of the background, by which a flat field must differ from it


class Signal:
    """Does the same to every frame of a series. Call `begin_with` first."""

    def __init__(
        self, sensor: Sensor, dark_dye: bool, hidden: np.ndarray | None, background: Still, flat_field: Still
    ) -> None:
        self._dark, self._hidden, self._strict = dark_dye, hidden, sensor
        # With dark dye, full scale is clear water.
        self._sensor = sensor.unclipped() if dark_dye and sensor.saturation is None else sensor
        self._background = self._mean_of(background) if background.is_given else None
        self._gain = self._gain_from(flat_field) if flat_field.is_given else None
        self.black_level: float | None = None if dark_dye else 0.0

    def check_exposure(self, pixels: np.ndarray, colour: bool, label: str) -> None:
        counts = self._sensor.counts(pixels, colour, label)
        if not self._dark and self._sensor.saturation is None and not np.isfinite(counts).all():
            recorded = np.isfinite(self._sensor.unclipped().counts(pixels, colour, label))
            share = self._in_fluid(recorded & np.isnan(counts)).mean()
            if share > _MOST_CLIPPED:
                raise InputError(
                    f"{share:.0%} of {label} is saturated. If that is a white ground, give --dark-dye. "
                    "To use the rest alone, give the count at which pixels clip as --saturation."
                )

    def begin_with(self, pixels: np.ndarray, colour: bool, label: str) -> None:
        # Over a background the lighting cancels. Without one, counts are turned over so that more is more dye.
        if self._dark and self._background is None:
            counts = self._sensor.counts(pixels, colour, label)
            even = self._in_fluid(counts if self._gain is None else counts / self._gain)
            self.black_level = float(even[np.isfinite(even)].max(initial=0))

    def of(self, pixels: np.ndarray, colour: bool, label: str) -> np.ndarray:
        counts = self._sensor.counts(pixels, colour, label)
        if self._dark and self._background is not None and (glints := counts > _GLINT * self._background).any():
            counts = blanked(counts, glints & np.isnan(self._strict.counts(pixels, colour, label)))
        values = self._over_background(counts)
        values = values if self._gain is None else values / self._gain
        if self._dark and self._background is None:
            values = np.float32(self.black_level) - values
        return values if self._hidden is None else blanked(values, self._hidden)

    def _over_background(self, counts: np.ndarray) -> np.ndarray:
        if self._background is None:
            return counts
        if not self._dark:
            return np.asarray(counts - self._background)
        with np.errstate(divide="ignore", invalid="ignore"):
            absorbance = np.log(self._background / counts)  # Beer and Lambert's law.
        return blanked(absorbance, np.isinf(absorbance))

    def _in_fluid(self, values: np.ndarray) -> np.ndarray:
        return values if self._hidden is None else values[~self._hidden]

    def _mean_of(self, still: Still) -> np.ndarray:
        mean = self._sensor.mean_of(still)
        if self._sensor.saturation is None and (share := np.isnan(self._in_fluid(mean)).mean()) > _MOST_CLIPPED:
            raise InputError(
                f"{still.label} is saturated or missing in {share:.0%} of its pixels. "
                "If that is a white ground, give --dark-dye. Otherwise record it again, or give --saturation."
            )
        return mean

    def _gain_from(self, flat_field: Still) -> np.ndarray:
        """With a mean of 1, so that the values keep their size."""
        flat = self._over_background(self._mean_of(flat_field))
        lit = np.percentile(np.nan_to_num(self._in_fluid(flat)), _BRIGHT)
        if self._background is None:
            if not lit > 0:
                raise InputError(f"{flat_field.label} is black. Give an image of even dye or of an even screen.")
        elif not lit > _LEAST_FLAT * (1 if self._dark else np.nanmedian(np.abs(self._background))):
            raise InputError(
                f"{flat_field.label} is no {'darker' if self._dark else 'brighter'} than the background. "
                "Give an image of even dye, or leave one of them out."
            )
        flat = blanked(flat, flat < _DIM * lit)
        return np.asarray(flat / np.nanmean(self._in_fluid(flat)))
