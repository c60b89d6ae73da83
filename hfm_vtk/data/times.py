"""The rules for the order and the times of steps, whatever their format."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..core.errors import InputError


@dataclass(frozen=True)
class Clock:
    """The user's `dt` and `t0`, which override the stored times, and the `stride` from one kept step to the next."""

    dt: float | None = None
    t0: float | None = None
    stride: int = 1

    def __post_init__(self) -> None:
        if self.dt is not None and not (isinstance(self.dt, Real) and 0 < self.dt < math.inf):
            raise InputError(f"dt is {self.dt!r}. Give the time between snapshots as a positive number.")
        if self.t0 is not None and not (isinstance(self.t0, Real) and math.isfinite(self.t0)):
            raise InputError(f"t0 is {self.t0!r}. Give the time of the first snapshot as a finite number.")
        if not (isinstance(self.stride, Integral) and self.stride > 0):
            raise InputError(f"stride is {self.stride!r}. Give a whole number, such as 2 for every second snapshot.")

    def chosen(self, stated: Sequence[float | None]) -> list[int]:
        """The steps that the stride keeps: by their times if those are known before loading, or else by place."""
        times = sorted({time for time in stated if time is not None and math.isfinite(time)})
        if self.stride == 1 or None in stated or len(times) < 2:
            return list(range(0, len(stated), self.stride))
        kept = set(times[:: self.stride])
        return [step for step, time in enumerate(stated) if time in kept]

    def schedule(
        self, stored: Sequence[float | None], labels: Sequence[str], identical: Callable[[int, int], bool]
    ) -> tuple[list[int], np.ndarray]:
        """Which steps to keep, in order, and their times."""
        # A writer that never sets its clock stores one time in every file.
        if self.dt is not None and (None in stored or len(set(stored)) == 1):
            order = list(range(len(stored)))
        else:
            order = in_time_order(stored, labels, identical)
        if self.dt is None:
            times = np.array([stored[step] for step in order], float)
            times = times if self.t0 is None else times - times[0] + self.t0
        else:
            times = (self.t0 or 0.0) + self.dt * self.stride * np.arange(len(order), dtype=float)
        if (np.diff(times) <= 0).any():
            raise InputError(f"The time step is lost in rounding beside t0 = {self.t0:g}. Give a t0 nearer to 0.")
        return order, times


def in_time_order(
    stored: Sequence[float | None], labels: Sequence[str], identical: Callable[[int, int], bool]
) -> list[int]:
    """The steps by stored time, without those that a restart wrote again."""
    times = []
    for label, time in zip(labels, stored):
        if time is None or not math.isfinite(time):
            raise InputError(f"{label} stores no time. Give the time between snapshots with dt= or --dt.")
        times.append(time)
    order: list[int] = []
    for step in sorted(range(len(times)), key=times.__getitem__):
        if not order or times[step] != times[order[-1]]:
            order.append(step)
        elif not identical(order[-1], step):
            remedy = "Give dt= or --dt." if len(set(times)) == 1 else "Remove one of them, or correct its time."
            raise InputError(
                f"{labels[order[-1]]} and {labels[step]} differ but have the same time, {times[step]:.10g}. {remedy}"
            )
    return order


def as_time(stored: Any) -> float:
    """A stored number as a time. A float32 0.1 becomes the 0.1 that was meant, unless that would move it much."""
    value = float(stored)
    return float(str(stored)) if isinstance(stored, np.float32) and abs(value) < 16 else value


def interval_ratios(times: np.ndarray) -> np.ndarray:
    """Each interval over the usual one before or after it. A pause stands out, and a change of the rate does not."""
    intervals = np.diff(times)
    if len(intervals) < 2:
        return np.ones(len(intervals))
    # Near an end the shortest interval stands in, so that a pair of snapshots counts as a burst.
    padded = np.pad(intervals, 3, constant_values=intervals.min())
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, 3), axis=1)
    return intervals / np.maximum(usual[: len(intervals)], usual[4:])
