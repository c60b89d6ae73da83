"""A picture from its slopes."""

from __future__ import annotations

import numpy as np


def integrated(down: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The (rows, columns) of mean 0 whose steps to the next row and the next column are nearest to these."""
    sources = np.diff(down, axis=0, prepend=0, append=0) + np.diff(right, axis=1, prepend=0, append=0)
    rows, columns = sources.shape
    mirrored = np.pad(sources, ((0, rows), (0, columns)), mode="symmetric")
    waves = np.ix_(np.fft.fftfreq(2 * rows), np.fft.rfftfreq(2 * columns))
    curvature = sum(2 * np.cos(2 * np.pi * own) - 2 for own in waves)
    return np.fft.irfft2(np.fft.rfft2(mirrored) / np.where(curvature < 0, curvature, np.inf))[:rows, :columns]
