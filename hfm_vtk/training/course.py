"""What a fit is told of its circumstances, and what it reports as it goes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..model.model import Model


class Status(NamedTuple):
    """How a fit stands, in the user's units."""

    done: float  # 0 to 1
    seconds_left: float
    misfit: float  # over the concentration's spread
    speed: float
    size: float  # of the region


@dataclass(frozen=True)
class Course:
    """Where a fit starts from, and how it keeps and shows its progress."""

    started: float  # the `time.monotonic()` from which seconds that the user gave count
    report: Callable[[Status], None]
    start: Model | None = None
    checkpoint: Path | None = None
    checkpoint_every: float = 20.0
    resume: bool = False
    say: Callable[[str], None] = print
