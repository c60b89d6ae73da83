"""How far a stage has come, in steps or in seconds."""

from __future__ import annotations

import time

from ..tuning import networks as tuning


class Budget:
    """So many steps, or else so many seconds, of which a part may have been spent before."""

    def __init__(self, steps: int | None, seconds: float, taken: int = 0, done: float = 0.0) -> None:
        self.taken, self.done = taken, done
        self._steps, self._seconds = steps, max(seconds, 1e-9)
        self._begun, self._done_before = time.monotonic(), done

    def next_round(self, most: int) -> tuple[float, int]:
        """The share of the full rate, which rises quickly and then falls to nothing, and the number of steps."""
        count = min(most, self._steps - self.taken) if self._steps else most
        return min((self.taken + count) / tuning.WARM_UP_STEPS, 1) * (1 - self.done), count

    def spend(self, steps: int) -> None:
        self.taken += steps
        timed = self._done_before + (1 - self._done_before) * (time.monotonic() - self._begun) / self._seconds
        self.done = min(self.taken / self._steps if self._steps else timed, 1)
