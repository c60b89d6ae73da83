"""An array that stays in its file until it is asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np


class StoredArray(ABC):
    """Loads by `[step]`, `[:, :, step]` or `[...]`. It keeps the steps that were read along with the last one."""

    shape: tuple[int, ...]
    dtype: np.dtype
    _block: tuple[tuple[int, int], np.ndarray] | None = None

    def __getitem__(self, index: Any) -> np.ndarray:
        if index is ...:
            return self._whole()
        axis, step = (len(index) - 1, index[-1]) if isinstance(index, tuple) else (0, index)
        together = self._together(axis)
        first = step - step % together
        if self._block is None or self._block[0] != (axis, first):
            self._block = None  # Frees it before the next is read.
            self._block = (axis, first), self._steps(axis, slice(first, first + together))
        # A view would keep the whole block in memory.
        return np.array(np.moveaxis(self._block[1], axis, 0)[step - first])

    @abstractmethod
    def _whole(self) -> np.ndarray: ...

    def _together(self, axis: int) -> int:
        """How many steps along an axis are read at once. All, unless a format can do better."""
        return self.shape[axis]

    def _steps(self, axis: int, steps: slice) -> np.ndarray:
        return self._whole()
