"""All that either method of fitting is handed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..data.snapshots import Snapshots
from ..physics.problem import Problem
from .course import Course
from .runtime.device import Device
from .settings import Settings
from .setup.neighbours import Change


@dataclass(frozen=True)
class Job:
    snapshots: Snapshots
    change: Change
    problem: Problem
    settings: Settings
    course: Course
    device: Device
    identity: dict[str, Any]  # tells this fit from others

    def record(self, finished: bool, done: float, seconds: float) -> dict[str, Any]:
        """The entries of a model's record that are not findings."""
        course = {"finished": finished, "done": 1.0 if finished else done, "seconds": seconds}
        return {**self.identity, **course, "device": str(self.device.place), "processes": self.device.group.size}

    def discard_checkpoint(self) -> None:
        """For data that is refused, since a checkpoint is a flow too."""
        if self.course.checkpoint:
            self.course.checkpoint.unlink(missing_ok=True)
