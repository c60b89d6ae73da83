"""The rules for the order and the times of steps, whatever their format."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..core.errors import InputError
from .missing import with_nan

_AT_TIME = re.compile(
    r"(.+?)[ _]*@[ _]*t(?:ime)?[ _]*=[ _]*([-+]?[\d.]*\d(?:e[-+]?\d+)?)(?:[ _]*s)?(?:[,;][ _]*(.+))?", re.I
)
_SECOND = np.timedelta64(1, "s")
_LONGEST_GAP = 1.5  # times the usual one, before a frame counts as lost
_MOST_DRIFT = 0.02  # of a recording's length, by which its stamps may stray from an even rate


@dataclass(frozen=True)
class Clock:
    """The user's `dt` and `t0`, which override the stored times, and the `stride` from one kept step to the next."""

    dt: float | None = None
    t0: float | None = None
    stride: int = 1

    def __post_init__(self) -> None:
        for name in ("dt", "t0"):
            object.__setattr__(self, name, durations_as_seconds(getattr(self, name)))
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


class Date(float):
    """A time on the calendar, in seconds since 1970. A series counts them `from_first`."""

    exact: np.datetime64


def as_time(stored: Any) -> float:
    """A stored number as a time, and a duration or a date in seconds.

    A float32 0.1 becomes the 0.1 that was meant, unless that would move it much.
    """
    if isinstance(stored, datetime.datetime):
        utc = stored if stored.tzinfo is None else stored.astimezone(datetime.timezone.utc).replace(tzinfo=None)
        stored = np.datetime64(utc.isoformat())
    if isinstance(stored, np.datetime64):
        date = Date((stored - np.datetime64(0, "s")) / _SECOND)
        date.exact = stored
        return date
    if isinstance(stored, (np.timedelta64, datetime.timedelta)):
        return float(stored / _SECOND) if isinstance(stored, np.timedelta64) else stored.total_seconds()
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


def from_first(times: Sequence[Any]) -> list[Any]:
    """With dates as seconds from the earliest. Other times, and None, stay."""
    first = min((time.exact for time in times if isinstance(time, Date) and math.isfinite(time)), default=None)
    return [as_time(time.exact - first) if isinstance(time, Date) and first is not None else time for time in times]


def as_seconds(times: Any) -> np.ndarray:
    """Numbers, durations or dates, in any array, as numbers. What is masked or NaT becomes NaN."""
    given = with_nan(times)
    try:
        if given.dtype.kind in "fiu":
            return given.astype(float)
        if given.dtype.kind in "mMO":
            return np.reshape(from_first([as_time(time) for time in given.flat]), given.shape)
    except (TypeError, ValueError):
        pass
    raise InputError(f"The times are of the type {given.dtype}. Give numbers, timedelta64 or datetime64.")


def durations_as_seconds(given: Any) -> Any:
    """One time or several. NumPy would take a duration for a count of its own unit. Anything else stays as it is."""
    if isinstance(given, (list, tuple)):
        return type(given)(map(durations_as_seconds, given))
    if isinstance(given, (np.timedelta64, datetime.timedelta)):
        return as_time(given)
    return as_seconds(given) if isinstance(given, np.ndarray) and given.dtype.kind == "m" else given


def uneven_at(stamps: Sequence[float], tick: float = 0) -> int | None:
    """The frame after which time stamps show a loss or another rate; None if they are even, to their clock's `tick`."""
    gaps = np.diff(np.sort(stamps))
    if len(gaps) < 2:
        return None
    usual = np.sort(gaps)[(len(gaps) - 1) // 2]
    if gaps.max() > _LONGEST_GAP * usual * (1 + 1e-9) + (tick if usual < 1.5 * tick else 0):
        return int(gaps.argmax())
    drift = np.abs(np.cumsum(gaps - gaps.mean()))
    return int(drift.argmax()) + 1 if drift.max() > max(usual / 2, tick, _MOST_DRIFT * gaps.sum()) else None


def by_time_in_name(names: Sequence[str], label: str) -> dict[float, dict[str, str]]:
    """For names such as COMSOL's 'c @ t=0.1': at each time, the plain names with the full ones."""
    found: dict[float, dict[str, str]] = {}
    matches = list(filter(None, map(_AT_TIME.fullmatch, names)))
    if len(sweep := sorted({match[3] or "" for match in matches})) > 1:
        raise InputError(f"{label} holds several runs, such as {sweep[0]} and {sweep[1]}. Export one.")
    for match in matches:
        found.setdefault(float(match[2]), {})[match[1]] = match[0]
    return found
