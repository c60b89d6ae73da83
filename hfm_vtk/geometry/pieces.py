"""The parts of a region that do not touch. Nothing ties the pressure in one to that in another."""

from __future__ import annotations

import numpy as np

from .frame import Frame
from .shapes.connections import labeller_of
from .shapes.shape import Shape

_LEAST_SHARE = 0.005  # of the volume; anything smaller is a speck of a mask, and goes with the nearest piece
_LANDMARKS = 2000
_CHUNK = 2048


class Pieces:
    """`spread` are points that fill the shape evenly."""

    def __init__(self, shape: Shape, frame: Frame, spread: np.ndarray) -> None:
        self._frame, self._label, self.count = frame, labeller_of(shape), 1
        if self._label is None:
            return
        local = frame.local(spread)
        labels = self._label(local)
        found, sizes = np.unique(labels[labels >= 0], return_counts=True)
        self._labels = found[sizes >= _LEAST_SHARE * len(labels)]
        rows = np.flatnonzero(np.isin(labels, self._labels))[:_LANDMARKS]
        self._landmarks, self._at_landmarks = local[rows], np.searchsorted(self._labels, labels[rows])
        self.count = max(len(self._labels), 1)
        if self.count == 1:
            self._label = None

    def at(self, points: np.ndarray) -> np.ndarray:
        """The number of the piece that each of the (n, 3) points is in, or else is nearest to."""
        if self._label is None:
            return np.zeros(len(points), int)
        local = self._frame.local(points)
        labels = self._label(local)
        pieces, strays = np.searchsorted(self._labels, labels), np.flatnonzero(~np.isin(labels, self._labels))
        landmarks = self._landmarks - self._landmarks[0]
        for start in range(0, len(strays), _CHUNK):
            rows = strays[start : start + _CHUNK]
            distances = (landmarks**2).sum(1) - 2 * (local[rows] - self._landmarks[0]) @ landmarks.T
            pieces[rows] = self._at_landmarks[distances.argmin(1)]
        return pieces
