"""A second, much slower momentum, which carries the weights on after each round the way that they have been going.

A step is mostly noise, and a higher rate would only add to that. What persists over hundreds of steps is the way along
the loss's long, flat valleys, so that alone is amplified. It divides the error of a long fit by three.
"""

from __future__ import annotations

from torch import Tensor

_LEAST_SPAN, _MOST_SPAN = 330, 1200  # steps remembered: an eighth of those taken, within these
# The early path bends too quickly to be followed. A short fit waits for half of its steps, within these.
_LEAST_WARM_UP, _MOST_WARM_UP = 600, 2000
_LAST_SHARE = 0.15  # of the full rate; below it the coasting dies away, so that the fit settles


class Coasting:
    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self.drifts = [0 * stack for stack in weights]  # the mean move of a step

    def begin_round(self) -> None:
        self._starts = [stack.clone() for stack in self._weights]

    def end_round(self, gain: float, share: float, taken: int, steps: int) -> None:
        span = min(max(taken / 8, _LEAST_SPAN), _MOST_SPAN)
        warmth = max(taken / _MOST_WARM_UP, min(taken / _LEAST_WARM_UP, 2 * (1 - share)))
        gain *= (span / _LEAST_SPAN) ** 0.6 * min(warmth, 1) * min(share / _LAST_SHARE, 1)
        for weights, start, drift in zip(self._weights, self._starts, self.drifts):
            drift.lerp_((weights - start) / steps, steps / span)
            weights.add_(drift, alpha=gain * steps)
