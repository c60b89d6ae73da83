"""A step that has points and values but no mesh."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .layout import Layout, Samples
from .missing import flag_reason, flagged, is_flag
from .names import ArrayChoice


class Column(NamedTuple):
    components: int
    load: Callable[[], np.ndarray]  # Gives (n,) or (n, components).


class Cloud(NamedTuple):
    """One step without a mesh: points, and columns that are loaded when asked for."""

    layout: Layout
    columns: Mapping[str, Column]

    def turned_down(self, unless: str | None = None) -> tuple[str, np.ndarray] | None:
        """The reason, and the points that its flags mark as invalid. The column named `unless` is taken as data."""
        flags = [name for name, own in self.columns.items() if is_flag(name) and name != unless and own.components == 1]
        marks = [flagged(name, self.columns[name].load()) for name in flags]
        return (flag_reason(flags), np.any(marks, axis=0)) if flags else None


class Arrangement(NamedTuple):
    """How arrays divide into steps."""

    times: Sequence[float | None]
    cloud: Callable[[int], Cloud]


class CloudSampler:
    """Samples one step after another. Points that equal the last step's are kept once."""

    def __init__(self, choice: ArrayChoice) -> None:
        self._choice = choice
        self._layout: Layout | None = None

    def __call__(self, cloud: Cloud, label: str) -> Samples:
        name = self._choice.among({name: field.components for name, field in cloud.columns.items()}, label)
        last = self._layout
        if last is None or (cloud.layout is not last and not np.array_equal(cloud.layout.points, last.points)):
            last = self._layout = cloud.layout
        return Samples(last, cloud.columns[name].load(), flagged=cloud.turned_down(unless=name))
