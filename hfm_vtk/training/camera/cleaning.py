"""Snapshots without the faults of their recording, and an account of what was found."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from ...data.snapshots import Snapshots
from ...model.light import Light
from ..tuning import camera as tuning
from .fill_values import fill_values, without_values
from .flicker import flicker_of
from .reel import Reel, block_sums, is_upright
from .spoilt import blank_steps, repeated_steps, times_without_repeats
from .spots import find_spots, fleeting_spots
from .streaks import Streaks, find_streaks, wandering


def cleaned(snapshots: Snapshots) -> tuple[Snapshots, list[str], Light | None]:
    """With a few words for each fault. Snapshots that have none are returned as they are."""
    found: list[str] = []
    if not snapshots.has_scalar or snapshots.views:
        return snapshots, found, None
    if not snapshots.from_camera:
        snapshots = _without_fill_values(snapshots, found)
    blank = blank_steps(np.sqrt([record.variance for record in snapshots.samples.records]))
    snapshots = _without(snapshots, blank, "blank", found)
    is_film = snapshots.from_camera and not snapshots.steady and len(snapshots) >= tuning.LEAST_FRAMES
    if not (is_film and is_upright(snapshots)):
        return snapshots, found, None
    reel = Reel(snapshots)
    if min(reel.shape) < tuning.LEAST_SIDE:
        return snapshots, found, None
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of pixels that are never seen
        side = math.ceil(min(max(reel.shape) / tuning.THUMBNAIL_SIDE, min(reel.shape) / tuning.LEAST_SIDE))
        thumbnails = np.array([block_sums(reel.picture(step), side) / side**2 for step in range(len(snapshots))])
        if (repeated := repeated_steps(thumbnails)).any():
            times = times_without_repeats(thumbnails, snapshots.times, repeated)
            snapshots, thumbnails = _without(snapshots, repeated, "repeated", found), thumbnails[~repeated]
            snapshots = replace(snapshots, samples=replace(snapshots.samples, times=times))
            reel = Reel(snapshots)
        faults = _Faults.of(reel, thumbnails)
    if words := faults.in_words():
        samples = snapshots.samples.mapped(faults.taken_out)
        snapshots = replace(snapshots, samples=samples, domain=snapshots.region)
    return snapshots, found + words, faults.light(snapshots.times)


def _without_fill_values(snapshots: Snapshots, found: list[str]) -> Snapshots:
    if not (fills := fill_values(snapshots.samples)):
        return snapshots
    samples = without_values(snapshots.samples, fills)
    share = 1 - samples.counts.sum() / snapshots.counts.sum()
    found.append(
        f"the fill value {' and '.join(f'{own:g}' for own in fills)} left out ({100 * share:.2g}% of the samples)"
    )
    return _without(replace(snapshots, samples=samples, domain=snapshots.region), samples.counts == 0, "empty", found)


def _without(snapshots: Snapshots, spoilt: np.ndarray, kind: str, found: list[str]) -> Snapshots:
    if not spoilt.any():
        return snapshots
    times = ", ".join(f"{time:.6g}" for time in snapshots.times[spoilt][:3]) + ", ..." * int(spoilt.sum() > 3)
    found.append(f"{spoilt.sum()} {kind} frame{'s' * int(spoilt.sum() > 1)} left out (time {times})")
    return snapshots.only(~spoilt, f"The data without its {kind} frames")


@dataclass
class _Faults:
    """Gains are logarithms."""

    reel: Reel
    flicker: np.ndarray
    offset: float = 0.0
    marks: np.ndarray = field(init=False)
    shadow: np.ndarray = field(init=False)
    streaks: Streaks | None = None
    moving: np.ndarray | None = None  # the streaks' further slopes in each frame
    spots: list[np.ndarray] = field(default_factory=list)  # the flat indices of each frame's own

    @classmethod
    def of(cls, reel: Reel, thumbnails: np.ndarray) -> _Faults:
        count = len(thumbnails)
        faults = cls(reel, *(flicker_of(thumbnails) or (np.zeros(count), 0.0)))
        examined = np.unique(np.linspace(0, count - 1, tuning.EXAMINED_FRAMES).round().astype(int))
        pictures = np.array([faults._steadied(step) for step in examined])
        faults.marks, faults.shadow, fleeting = find_spots(pictures, reel.fluid)
        faults.streaks = streaks = find_streaks(faults._unmarked(pictures))
        if streaks and streaks.slope.any():
            faults.offset = streaks.offset
        evidence = []
        for step in range(count if fleeting or (streaks and streaks.wander) else 0):
            picture = faults._steadied(step)
            if fleeting:
                faults.spots.append(np.flatnonzero(fleeting_spots(picture, reel.fluid) & ~faults.marks))
                picture.flat[faults.spots[-1]] = np.nan
            if streaks and streaks.wander:
                evidence.append(streaks.evidence(faults._unmarked(picture)))
        if streaks and evidence:
            faults.moving = wandering(streaks, np.array(evidence))[0]
        return faults

    def _divided(self, light: np.ndarray, gain: np.ndarray) -> np.ndarray:
        return self.offset + (light - self.offset) * np.exp(-gain, dtype=np.float32)

    def _steadied(self, step: int) -> np.ndarray:
        return self._divided(self.reel.picture(step), self.flicker[step])

    def _unmarked(self, pictures: np.ndarray) -> np.ndarray:
        return np.where(self.marks, np.nan, self._divided(pictures, self.shadow))

    def _gain(self, step: int | None = None) -> np.ndarray:
        if self.streaks is None:
            return self.shadow
        return self.shadow + self.streaks.gain(0 if self.moving is None or step is None else self.moving[step])

    def taken_out(self, step: int, points: np.ndarray, values: np.ndarray) -> np.ndarray:
        reel, blind = self.reel, self.marks.flatten()
        blind[self.spots[step] if self.spots else []] = True
        light = self._divided(
            reel.light(values.astype(np.float32)), reel.at(self._gain(step), points) + self.flicker[step]
        )
        return np.where(blind[reel.cells(points)], np.nan, reel.values(light))

    def _left_out(self) -> np.ndarray:
        """For what share of the time, at each pixel."""
        counts = np.bincount(np.concatenate([np.empty(0, int), *self.spots]), minlength=self.marks.size)
        return np.maximum(counts.reshape(self.marks.shape) / len(self.flicker), self.marks)

    def in_words(self) -> list[str]:
        fluid, words = self.reel.fluid, []
        if self.flicker.any():
            words.append(f"flicker of {self.flicker.std():.1%}")
        if self.streaks:
            size = (self._gain(len(self.flicker) // 2) - self.shadow)[fluid].std()
            words.append(f"{'wandering' if self.streaks.wander else 'fixed'} streaks of {size:.1%}")
        if self.shadow.any():
            words.append(f"shadows that leave {np.exp(np.quantile(self.shadow[fluid], 0.01)):.0%} of the light")
        if self.marks.any():
            count, share = ndimage.label(self.marks)[1], self.marks[fluid].mean()
            words.append(f"{count} fixed mark{'s' * (count > 1)}, such as specks or text, left out ({share:.1%})")
        if any(map(len, self.spots)):
            words.append(
                f"passing spots, such as bubbles, left out ({(self._left_out() - self.marks)[fluid].mean():.2%})"
            )
        return words

    def light(self, times: np.ndarray) -> Light:
        gain = np.where(self.reel.fluid, self._gain(), np.nan)
        return Light(
            *self.reel.lattice, gain.astype(np.float16), self._left_out().astype(np.float16), times, self.flicker
        )
