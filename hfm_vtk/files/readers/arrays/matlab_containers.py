"""MATLAB's structs and cell arrays as plain arrays. A list of them has an element for each time."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....data.names import axis_of
from .stored_array import StoredArray


def with_contents(arrays: Mapping[str, Any], lists: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """The plain `arrays`, and each list of arrays of one shape as one. Beside data, lone numbers are settings."""
    has_data = any(math.prod(array.shape) > 1 for array in arrays.values())
    found = {}
    for name, members in lists.items():
        if name in arrays or len({own.shape for own in members}) != 1:
            continue
        is_fixed = axis_of(name) and all(np.array_equal(own[...], members[0][...]) for own in members)
        found[name] = members[0] if len(members) == 1 or is_fixed else _Stacked(members)
    return {**arrays, **{name: own for name, own in found.items() if not has_data or math.prod(own.shape) > 1}}


class _Stacked(StoredArray):
    """Arrays side by side along a last axis."""

    def __init__(self, members: Sequence[Any]) -> None:
        self._members, self.dtype = members, members[0].dtype
        self.shape = (*(size for size in members[0].shape if size > 1), len(members))

    def _whole(self) -> np.ndarray:
        return np.stack([own[...] for own in self._members], axis=-1).reshape(self.shape)

    def _together(self, axis: int) -> int:
        return 1 if axis == len(self.shape) - 1 else self.shape[axis]

    def _steps(self, axis: int, steps: slice) -> np.ndarray:
        if axis < len(self.shape) - 1:
            return self._whole()
        return np.reshape(self._members[steps.start][...], (*self.shape[:-1], 1))
