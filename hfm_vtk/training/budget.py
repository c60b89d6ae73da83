"""How far a fit has come, in steps or in seconds."""

from __future__ import annotations

import time

from ..core.settings import Settings

_WARM_UP_STEPS = 100


class Budget:
    """The steps, or the time until a deadline, that one window may take."""

    def __init__(self, settings: Settings, deadline: float) -> None:
        self.steps = 0
        self._limit, self._begun, self._deadline = settings.steps, time.monotonic(), deadline

    @property
    def done(self) -> float:
        if self._limit:
            return self.steps / self._limit
        # However late it is, one round is run: without it there is no model.
        return min(1, (time.monotonic() - self._begun) / max(self._deadline - self._begun, 1e-9)) if self.steps else 0

    @property
    def seconds_left(self) -> float:
        return (time.monotonic() - self._begun) * (1 - self.done) / self.done

    def next_round(self, most: int) -> tuple[float, int]:
        """The share of the full rate, which rises quickly and then falls to nothing, and the number of steps."""
        count = min(most, self._limit - self.steps) if self._limit else most
        rate = min((self.steps + count) / _WARM_UP_STEPS, 1) * (1 - self.done)
        self.steps += count
        return rate, count
