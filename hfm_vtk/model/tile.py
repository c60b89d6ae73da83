"""The flow in one box of a grid, in pixels and frames."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..fields.modes import Modes, Series, planes, velocity_series
from ..geometry.lattice import interpolate
from .archive import nest, within


@dataclass(frozen=True, eq=False)
class Tile:
    corner: np.ndarray  # (d,): its first pixel in the whole grid
    modes: Modes
    stream: np.ndarray  # (planes, *modes.shape)
    mean: np.ndarray  # (splines, d): a uniform flow
    pressure: np.ndarray  # modes.shape, of cosines
    uncertainty: np.ndarray  # its logarithm, on even steps from the first time and pixel to the last

    @property
    def end(self) -> np.ndarray:
        return self.corner + self.modes.size

    def evaluate(self, pixels: np.ndarray, time: float, names: Collection[str]) -> dict[str, np.ndarray]:
        """The named fields as (n, channels), at (n, d) places in the whole grid."""
        modes, pixels = self.modes, pixels - self.corner
        now, waves = modes.in_time(np.array([time]))[0].astype(np.float32), modes.wave_vector()
        velocity = velocity_series(np.tensordot(now, self.stream, (0, 1)), now @ self.mean, waves)
        series: dict[str, list[Series]] = {}
        if "velocity" in names:
            series["velocity"] = velocity
        if "velocity_gradient" in names:
            series["velocity_gradient"] = [u.derivative(axis, waves) for u in velocity for axis in range(len(waves))]
        if "pressure" in names:
            series["pressure"] = [Series(np.tensordot(now, self.pressure, 1), (False,) * len(waves))]
        fields = {}
        if series:
            values = self._at([part for parts in series.values() for part in parts], pixels)
            fields = dict(zip(series, np.split(values, np.cumsum(list(map(len, series.values()))), axis=1)))
        if "velocity_uncertainty" in names:
            steps = np.array(self.uncertainty.shape) - 1
            shares = np.maximum(1 - np.abs(np.arange(steps[0] + 1) - time / modes.duration * steps[0]), 0)
            logarithm = np.tensordot(shares / shares.sum(), self.uncertainty, 1)[..., None]
            fields["velocity_uncertainty"] = np.exp(interpolate(logarithm, pixels * steps[1:] / np.add(modes.size, -1)))
        return fields

    def on_grid(self, series: Series, places: Sequence[np.ndarray]) -> np.ndarray:
        """A series at all combinations of these places along each axis."""
        values = series.coefficients
        for axis, at in enumerate(places):
            values = np.tensordot(values, self.modes.in_space(axis, at, series.sines[axis]), (-len(places), 1))
        return values

    def _at(self, series: list[Series], pixels: np.ndarray) -> np.ndarray:
        """Summing the series at each point would cost a hundred times more than going by a fine grid."""
        step = min(0.8 / self.modes.cutoff, 2.0)
        first, last = np.floor(pixels.min(0) / step) - 1, np.floor(pixels.max(0) / step) + 2
        places = [np.arange(low, high + 1) * step for low, high in zip(first, last)]
        return interpolate(np.stack([self.on_grid(part, places) for part in series], -1), pixels / step - first)

    def to_arrays(self) -> dict[str, Any]:
        return {name: a for name, a in vars(self).items() if name != "modes"} | nest("modes", vars(self.modes))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Tile:
        stored: dict[str, Any] = {name: array.tolist() for name, array in within("modes", arrays).items()}
        modes = Modes(**{**stored, "size": tuple(stored["size"])})
        tile = cls(modes=modes, **{name: array for name, array in arrays.items() if "/" not in name})
        sane = 0 < modes.cutoff < np.pi and modes.duration > 0 and 0 <= modes.margin < 1e3 and max(modes.size) < 1e4
        if not sane or tile.stream.shape != (len(planes(modes.dimension)), *modes.shape):
            raise ValueError("a tile's coefficients do not fit its modes")
        tile.evaluate(tile.corner[None], 0, ("velocity", "pressure", "velocity_uncertainty"))
        return tile
