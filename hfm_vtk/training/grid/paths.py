"""Runs of frames over which the dye is followed, and the paths that the flow gives it."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from ..tuning import grid as tuning
from .tools.filters import even_places, interpolating, look_up
from .tools.flow import Flow
from .tools.products import Nodes, across, tensor


def runs_of_frames(times: np.ndarray, speed: float, travel: float) -> list[np.ndarray]:
    """Arrays (runs, frames) of the frames' numbers, one for each length of run. No run spans a gap in the record."""
    intervals = np.diff(times)
    gaps = np.flatnonzero(
        (intervals > max(tuning.LONGEST_INTERVAL, intervals.min())) & (intervals * speed > tuning.LONGEST_TRAVEL)
    )
    runs: dict[int, list[np.ndarray]] = {}
    for burst in np.split(np.arange(len(times)), gaps + 1):
        if len(burst) < 2:
            continue
        pace = speed * np.diff(times[burst]).mean()
        lag = int(
            np.clip(
                round(travel / max(pace, 1e-9)), 1, min(tuning.MOST_GROUPED, max(len(burst) // tuning.FEWEST_RUNS, 1))
            )
        )
        firsts = np.linspace(0, len(burst) - 1 - lag, math.ceil((len(burst) - 1) / lag)).round().astype(int)
        runs.setdefault(lag, []).extend(burst[first : first + lag + 1] for first in firsts)
        if lag > 1:
            # A run tells of its middle, so short ones are needed for the ends.
            short = max(lag // 3, 1)
            runs.setdefault(short, []).extend([burst[: short + 1], burst[-short - 1 :]])
    return [np.array(alike) for alike in runs.values()]


def middles(times: np.ndarray) -> np.ndarray:
    """Of runs (runs, frames)."""
    return np.median(times, axis=1)


class Paths:
    """Traces a sparse grid of paths, since they vary no faster than the flow, and interpolates between them."""

    def __init__(self, flow: Flow, speed: float, places: list[np.ndarray]) -> None:
        modes, device = flow.modes, flow.mean.device
        step = max(tuning.VELOCITY_STEP / modes.cutoff, 1)
        self._nodes = Nodes(modes, even_places(modes.size, step, 2), device)
        # Linear interpolation weakens each wave by this much on average.
        losses = [
            np.sinc(k * (at[1] - at[0]) / (2 * np.pi)) ** 2 for k, at in zip(modes.wave_vector(), self._nodes.places)
        ]
        self._flow, self._speed = flow._replace(stream=flow.stream / tensor(math.prod(losses), device)), speed
        seeds = even_places(modes.size, min(2 * step, max(step, tuning.SEED_STEP / modes.cutoff)))
        self._seeds = tensor(np.meshgrid(*seeds, indexing="ij"), device)
        self._places = tensor(np.meshgrid(*places, indexing="ij"), device)
        self._filling = [tensor(interpolating(known, wanted), device) for known, wanted in zip(seeds, places)]

    def through(self, times: np.ndarray) -> list[Tensor]:
        """For each frame of runs (runs, frames), where the places of the middle time are then: (runs, d, *places)."""
        runs, count = times.shape
        outward = np.concatenate([times[:, (count - 1) // 2 :: -1], times[:, count // 2 :]])
        now, positions = np.tile(middles(times), 2), self._seeds.expand(2 * runs, *self._seeds.shape)
        field, reached = self._field(now), []
        for then in outward.T:
            steps = min(math.ceil(np.abs(then - now).max() * self._speed / tuning.PATH_STEP), tuning.MOST_PATH_STEPS)
            for time in np.linspace(now, then, steps + 1)[1:]:
                positions, field = self._step(positions, field, now, time)
                now = time
            now = then
            reached.append(across(positions - self._seeds, self._filling).add_(self._places))
        return [both[:runs] for both in reached[::-1]] + [both[runs:] for both in reached[count % 2 :]]

    def _field(self, times: np.ndarray) -> Tensor:
        return torch.stack([self._nodes(series) for series in self._flow.velocity(times)], 1)

    def _step(self, positions: Tensor, field: Tensor, start: np.ndarray, end: np.ndarray) -> tuple[Tensor, Tensor]:
        """Kutta's rule of third order. It also gives the velocity at the end, with which the next step begins."""
        step = tensor(end - start, field.device).view(-1, *[1] * (field.ndim - 1))
        places, last = self._nodes.places, self._field(end)
        first = look_up(field, places, positions) * step
        second = look_up(self._field((start + end) / 2), places, positions.add(first, alpha=0.5)) * step
        third = look_up(last, places, (positions - first).add_(second, alpha=2)) * step
        return positions.add(first.add_(second, alpha=4).add_(third), alpha=1 / 6), last
