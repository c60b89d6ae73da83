"""Overlapping tiles for one span of time, and the fields that they give in the user's units."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.lattice import Lattice, interpolate
from .archive import nest, within
from .tile import Tile

_STEP = 3.0  # the furthest that dye is carried at once, in pixels
_MOST_STEPS = 32
_FORGOTTEN = 10  # frames into a pause of the record, after which its last flow says nothing


@dataclass(frozen=True, eq=False)
class Mosaic:
    lattice: Lattice
    times: np.ndarray  # of the frames
    interval: float  # the tiles' unit of time
    frames: np.ndarray  # (times, *grid): the concentration less its mean, over its spread
    dye_mean: float
    dye_spread: float
    tiles: list[Tile]

    @property
    def span(self) -> tuple[float, float]:
        return float(self.times[0]), float(self.times[-1])

    def evaluate(self, points: np.ndarray, time: float, names: Collection[str]) -> dict[str, np.ndarray]:
        """The named fields, of those that the tiles give. The pressure is up to a constant."""
        pixels, axes, speed = self.lattice.to_pixels(points), self.lattice.axes, self.lattice.spacing / self.interval
        overrun = min(max(time - self.span[1], 0) / (_FORGOTTEN * self.interval), 1)
        time = (float(np.clip(time, *self.span)) - self.span[0]) / self.interval
        found, fields = self._blend(pixels, time, set(names) - {"concentration"}), {}
        if "concentration" in names:
            fields["concentration"] = self._dye(pixels, time) * self.dye_spread + self.dye_mean
        if "velocity" in names:
            fields["velocity"] = found["velocity"] @ (axes * speed)
        if "velocity_gradient" in names:
            turn = np.kron(axes, axes) / self.interval
            fields["velocity_gradient"] = (found["velocity_gradient"] @ turn).reshape(-1, 3, 3)
        if "pressure" in names:
            fields["pressure"] = found["pressure"][:, 0] * speed**2
        if "velocity_uncertainty" in names:
            fields["velocity_uncertainty"] = found["velocity_uncertainty"][:, 0] * speed
            if overrun:
                usual = np.sqrt(np.square(self._some_velocities(time)).sum(1).mean()) * speed
                fields["velocity_uncertainty"] = np.hypot(fields["velocity_uncertainty"], 2**0.5 * overrun * usual)
        return fields

    def _blend(self, pixels: np.ndarray, time: float, names: Collection[str]) -> dict[str, np.ndarray]:
        sums: dict[str, np.ndarray] = {}
        total = np.zeros((len(pixels), 1))
        pixels = np.clip(pixels, -2, np.add(self.frames.shape[1:], 1))
        for tile, rows, weight in self._shares(pixels) if names else ():
            total[rows] += weight
            for name, values in tile.evaluate(pixels[rows], time, names).items():
                sums.setdefault(name, np.zeros((len(pixels), values.shape[1])))[rows] += weight * values
        return {name: values / total for name, values in sums.items()}

    def _shares(self, pixels: np.ndarray) -> Iterator[tuple[Tile, np.ndarray | slice, np.ndarray]]:
        """A tile knows least at its edges, so it fades into its neighbours well before them."""
        if len(self.tiles) == 1:
            yield self.tiles[0], slice(None), np.ones((len(pixels), 1))
            return
        corners, ends = (np.array([getattr(tile, name) for tile in self.tiles]) for name in ("corner", "end"))
        for k in np.flatnonzero(((corners - 3 < pixels.max(0)) & (pixels.min(0) < ends + 3)).all(1)):
            weight = np.ones(len(pixels))
            for along, firsts, lasts in zip(pixels.T, corners.T, ends.T):
                if firsts[k] > 0:
                    weight *= _fade_in(along, firsts[k], lasts[lasts < lasts[k]].max())
                if lasts[k] < lasts.max():
                    weight *= 1 - _fade_in(along, firsts[firsts > firsts[k]].min(), lasts[k])
            rows = np.flatnonzero(weight)
            if len(rows):
                yield self.tiles[k], rows, weight[rows, None]

    def _dye(self, pixels: np.ndarray, time: float) -> np.ndarray:
        """What the frames before and after show at the places that the flow takes these to."""
        times = (self.times - self.times[0]) / self.interval
        later = int(np.clip(np.searchsorted(times, time), 1, len(times) - 1))
        share = round((time - times[later - 1]) / (times[later] - times[later - 1]), 4)
        dye, total, last = np.zeros(len(pixels)), np.zeros(len(pixels)), np.add(self.frames.shape[1:], -0.5)
        for frame, weight in ((later - 1, 1 - share), (later, share)):
            if weight:
                places = pixels if weight == 1 else self._carried(pixels, time, times[frame])
                weights = weight * np.where(((places > -0.5) & (places < last)).all(1), 1, 1e-6)
                dye += weights * interpolate(self.frames[frame, ..., None], places)[:, 0]
                total += weights
        return dye / total

    def _some_velocities(self, time: float) -> np.ndarray:
        """Spread over the whole grid."""
        size = self.frames.shape[1:]
        return self._blend(np.indices([12] * len(size)).reshape(len(size), -1).T / 11 * size, time, ["velocity"])[
            "velocity"
        ]

    def _carried(self, pixels: np.ndarray, start: float, end: float) -> np.ndarray:
        def velocity(places: np.ndarray, time: float) -> np.ndarray:
            return self._blend(places, time, ["velocity"])["velocity"]

        # The steps follow from the whole flow, so that a point's value does not depend on which others are asked for.
        travel = np.abs(self._some_velocities(start)).max() * abs(end - start)
        times = np.linspace(start, end, min(math.ceil(travel / _STEP), _MOST_STEPS) + 1)
        for time, step in zip(times, np.diff(times)):
            pixels = pixels + step * velocity(pixels + step / 2 * velocity(pixels, time), time + step / 2)
        return pixels

    def to_arrays(self) -> dict[str, Any]:
        arrays = {name: value for name, value in vars(self).items() if name not in ("lattice", "tiles")}
        for k, tile in enumerate(self.tiles):
            arrays.update(nest(f"tiles/{k}", tile.to_arrays()))
        return {**arrays, **nest("lattice", self.lattice._asdict())}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Mosaic:
        count = len({name.split("/")[0] for name in within("tiles", arrays)})
        plain: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in arrays.items()}
        mosaic = cls(
            lattice=Lattice(*(plain[f"lattice/{name}"] for name in Lattice._fields)),
            tiles=[Tile.from_arrays(within(f"tiles/{k}", arrays)) for k in range(count)],
            **{name: value for name, value in plain.items() if "/" not in name},
        )
        if mosaic.frames.shape != (len(mosaic.times), *mosaic.tiles[-1].end):
            raise ValueError("the frames do not fit the tiles")
        return mosaic


def _fade_in(at: np.ndarray, first: float, last: float) -> np.ndarray:
    """From 0 to 1 over the middle of an overlap."""
    share = np.clip((at - (first + last - 1) / 2) / (0.6 * (last - first)) + 0.5, 0, 1)
    return share * share * (3 - 2 * share)
