"""Frames that are black, burnt out, or copies of the one before."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..tuning import camera as tuning


def blank_steps(contrast: np.ndarray) -> np.ndarray:
    """Short runs that lose their pattern from one step to the next. Dye that leaves the picture does so gradually."""
    blank, count = np.zeros(len(contrast), bool), len(contrast)
    if count < tuning.LEAST_FRAMES:
        return blank
    low, high = np.sort([contrast[:-1], contrast[1:]], axis=0)
    for first, end in pairwise([0, *np.flatnonzero(low < tuning.BLANK * high) + 1, count]):
        sides = [contrast[max(first - 2, 0) : first], contrast[end : end + 2]]
        beside = np.concatenate(sides)
        blank[first:end] = (
            end - first <= max(tuning.LONGEST_BLANK * count, 1)
            and contrast[first:end].max() < tuning.BLANK * np.median(beside)
            and any(len(own) == 2 and own.max() < tuning.STEADY_CONTRAST * own.min() for own in sides)
        )
    return blank


def _changes(pictures: np.ndarray, lag: int) -> np.ndarray:
    return np.array([np.nanmean(np.square(later - own)) for own, later in zip(pictures, pictures[lag:])])


def repeated_steps(pictures: np.ndarray) -> np.ndarray:
    changes = _changes(pictures, 1)
    before, after = (ndimage.maximum_filter1d(changes, 5, origin=side, mode="constant") for side in (2, -2))
    before[0], after[-1] = changes[1], changes[-2]
    return np.r_[False, changes < tuning.REPEATED * np.minimum(before, after)]


def times_without_repeats(pictures: np.ndarray, times: np.ndarray, repeated: np.ndarray) -> np.ndarray:
    """Those of the other frames. A copy has either taken a lost frame's place, or been put in to raise the rate.

    In the second case the dye moves no further after it than at other times, and the frames are spread evenly.
    """
    kept, times = pictures[~repeated], times[~repeated]
    follows = repeated[np.flatnonzero(~repeated)[1:] - 1]
    if not follows.any() or follows.all() or len(kept) < 4:
        return times
    single, double = _changes(kept, 1), _changes(kept, 2)
    nearest = np.flatnonzero(~follows)[np.abs(np.flatnonzero(follows)[:, None] - np.flatnonzero(~follows)).argmin(1)]
    between = np.sqrt(single[nearest] * double[nearest.clip(max=len(double) - 1)])
    return np.linspace(times[0], times[-1], len(times)) if np.mean(single[follows] < between) > 0.5 else times
