"""Which pixels of a frame were clipped, so that they say nothing of the concentration."""

from __future__ import annotations

import numpy as np

# A sensor's bits lie at either end of a 16-bit word, or are stretched over it.
_FULL_SCALES = {1: (255,), 2: (1023, 4095, 16383, 65472, 65520, 65532, 65535)}
_LEVELS_BELOW = 8


def saturated(counts: np.ndarray, level: float | None = None) -> np.ndarray | None:
    """A mask of the clipped pixels of one channel, or None if there are none.

    Unless a `level` is given, reaching full scale is not enough: an image scaled to its brightest pixel does that too.
    """
    top = counts.max()
    if level is not None:
        return None if top < level else counts >= level
    if counts.dtype.kind not in "ui" or top not in _FULL_SCALES.get(min(counts.dtype.itemsize, 2), ()):
        return None
    at_top = counts == top
    return at_top if _piled_up(counts, at_top, int(top)) or _stands_out(counts, at_top, int(top)) else None


def _piled_up(counts: np.ndarray, at_top: np.ndarray, top: int) -> bool:
    """Clipping gathers all brighter pixels at one level, which then holds more than those just below it."""
    number = np.count_nonzero(at_top)
    if number < 3:
        return False
    histogram = np.bincount(counts[counts > top - top // 8])[:top]
    return bool(number > 2 * histogram[histogram > 0][-_LEVELS_BELOW:].max(initial=0))


def _stands_out(counts: np.ndarray, at_top: np.ndarray, top: int) -> bool:
    """A hot pixel or a glint rises from its neighbours far more steeply than anything else in the frame."""
    rows, columns = np.divmod(np.flatnonzero(at_top), counts.shape[1])
    around = [
        counts[np.clip(rows + down, 0, counts.shape[0] - 1), np.clip(columns + right, 0, counts.shape[1] - 1)]
        for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0))
    ]
    rise = top - int(np.min(around))
    some = counts[:: max(counts.size // 20_000, 1)].astype(float)
    some[some == top] = np.nan
    steps = np.abs(np.diff(some))
    steps = steps[~np.isnan(steps)]
    return rise > top / 4 and (not steps.size or rise > 3 * np.percentile(steps, 99))
