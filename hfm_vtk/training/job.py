"""All that either method of fitting is handed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.snapshots import Snapshots
from ..fields.scales import Scales
from ..physics.declarations import State
from ..physics.lighting import UNEVEN_LIGHT
from ..physics.navier_stokes import PLANAR
from ..physics.problem import Problem
from ..physics.steadiness import STEADY_FLOW
from ..physics.transport import SCALAR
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

    def with_found(self, parameters: Mapping[str, Any]) -> Job:
        """With effects that the data turned out to ask for. It is still the same fit."""
        settings = replace(self.settings, given={**parameters, **self.settings.given})
        return replace(self, settings=settings, problem=problem_of(self.snapshots, settings))

    def record(self, finished: bool, done: float, seconds: float) -> dict[str, Any]:
        """The entries of a model's record that are not findings."""
        course = {"finished": finished, "done": 1.0 if finished else done, "seconds": seconds}
        course["large_steps"] = len(self.snapshots) > 1 and self.change.jumps
        return {**self.identity, **course, "device": str(self.device.place), "processes": self.device.group.size}


def problem_of(snapshots: Snapshots, settings: Settings) -> Problem:
    facts = {
        SCALAR: snapshots.has_scalar,
        PLANAR: snapshots.dimension == 2,
        STEADY_FLOW: snapshots.region.steady,
        UNEVEN_LIGHT: snapshots.black_level is not None and not snapshots.steady,
    }
    return Problem.of(settings.given, [fact for fact, holds in facts.items() if holds], snapshots.dimension)


def state_from(problem: Problem, blocks: Mapping[str, np.ndarray], values: Mapping[str, Any], scales: Scales) -> State:
    """From the networks' outputs at some points, and the parameters' values in the user's units."""
    scaled = problem.scaled(values, scales)
    return problem.state(blocks, {name: np.reshape(own, (-1, 1)) for name, own in scaled.items()})
