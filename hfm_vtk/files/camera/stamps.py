"""The times that a camera stamped on its frames, and whether an even `dt` agrees with them."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ...core.errors import InputError
from ...data.times import uneven_at


def with_usable_stamps(frames: list[Any], evenly: bool) -> list[Any]:
    """Stamps time a series only if each frame has its own. Some start again in each file."""
    is_one_clock = all(step.load.stamped for step in frames) and len({step.time for step in frames}) == len(frames)
    if evenly:
        stamped = [step for step in frames if step.load.stamped]
        runs = [frames] if is_one_clock else [list(run) for _, run in groupby(stamped, lambda step: step.load.path)]
        for run in runs:
            _check_even(sorted(run, key=lambda step: step.time))
    return frames if is_one_clock else [step._replace(time=None) if step.load.stamped else step for step in frames]


def _check_even(frames: list[Any]) -> None:
    if frames[0].time < frames[-1].time and (at := uneven_at([step.time for step in frames])) is not None:
        raise InputError(
            f"By the time stamps, frames are missing after {frames[at].label} or their rate varies, so dt would give "
            "uneven gaps one length. Leave out dt= or --dt to use the stamps, or cut it to a steady part."
        )
