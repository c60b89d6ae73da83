"""The tiles as mosaics in the user's units, with one level of pressure."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

import numpy as np

from ...fields.modes import Series
from ...model.mosaic import Mosaic
from ...model.tile import Tile
from ..tuning import grid as tuning
from .raster import Raster
from .tiling import Box
from .tools.flow import collocation_times


def mosaics(raster: Raster, boxes: list[Box], tiles: list[Tile]) -> list[Mosaic]:
    return [
        Mosaic(
            raster.lattice,
            raster.times[frames],
            raster.interval,
            raster.frames[frames],
            raster.dye_mean,
            raster.dye_spread,
            _levelled([tile for _, tile in window], raster.fluid),
        )
        for frames, window in groupby(zip(boxes, tiles), lambda pair: pair[0].frames)
    ]


def _levelled(tiles: list[Tile], fluid: np.ndarray) -> list[Tile]:
    """Each tile's pressure is up to a function of time. These are chosen so that overlaps agree best."""
    if len(tiles) == 1:
        return tiles
    times = collocation_times(max((tile.modes for tile in tiles), key=lambda modes: modes.intervals))
    corners, ends = np.array([tile.corner for tile in tiles]), np.array([tile.end for tile in tiles])
    normal, differences = 1e-9 * np.eye(len(tiles)), np.zeros((len(tiles), len(times)))
    for k, tile in enumerate(tiles):
        lows, highs = np.maximum(corners[:k], tile.corner), np.minimum(ends[:k], tile.end)
        for j in np.flatnonzero((lows < highs).all(1)):
            places = [
                np.arange(low + tuning.SEAM_STEP, high - tuning.SEAM_STEP + 1, tuning.SEAM_STEP)
                for low, high in zip(lows[j], highs[j])
            ]
            weight, pair = fluid[np.ix_(*places)], [k, int(j)]
            own, other = (_weighted_pressure(tiles[i], places, weight, times) for i in pair)
            normal[np.ix_(pair, pair)] += weight.sum() * np.array([[1, -1], [-1, 1]])
            differences[pair] += other - own, own - other
    levelled = []
    for tile, offsets in zip(tiles, np.linalg.solve(normal, differences)):
        pressure = tile.pressure.copy()
        pressure.reshape(len(pressure), -1)[:, 0] += np.linalg.lstsq(tile.modes.in_time(times), offsets, rcond=None)[0]
        levelled.append(replace(tile, pressure=pressure))
    return levelled


def _weighted_pressure(tile: Tile, places: list[np.ndarray], weight: np.ndarray, times: np.ndarray) -> np.ndarray:
    own = [at - first for at, first in zip(places, tile.corner)]
    values = tile.on_grid(Series(tile.pressure, (False,) * len(places)), own)
    return tile.modes.in_time(times) @ np.tensordot(values, weight, len(places))
