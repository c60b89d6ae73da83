"""What the stamps and the file names of frames say of their times, and whether an even `dt` agrees."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ...core.errors import InputError
from ...data.times import uneven_at
from ..numbering import check_none_lost, check_one_run


def check_files(frames: list[Any], evenly: bool) -> None:
    """That the files are one recording, and if a `dt` is to time them `evenly`, all of it."""
    files = [step.load.path for step in frames if step.time is None or step.load.stamped]
    distinct = list(dict.fromkeys(files))
    check_one_run(distinct, are_stacks=len(distinct) < len(files))
    if evenly:
        check_none_lost(distinct, are_frames=len(distinct) == len(files))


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
            f"By its time stamps the recording skips after {frames[at].label}: frames are missing, or the rate varies. "
            "Leave out dt= or --dt to use those uneven times, or cut it to a steady part."
        )
