"""The points in a stage at which something is looked at."""

from __future__ import annotations

from typing import NamedTuple

from ..assessment.uncertainty import TRAIL
from ..runtime.budget import Budget
from ..tuning import checks


class Marks(NamedTuple):
    """Those that the last round passed."""

    trail: int  # at which the flow is noted
    discovery: bool

    @classmethod
    def passed(cls, steps: int, done: float, budget: Budget) -> Marks:
        """Since so many steps were taken and so much was done."""
        return cls(
            sum(done < mark <= budget.done for mark in TRAIL),
            budget.done < checks.LAST_DISCOVERY and any(steps < own <= budget.taken for own in checks.DISCOVERY_STEPS),
        )
