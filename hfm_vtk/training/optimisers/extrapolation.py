"""A second, much slower momentum, which carries the weights on after each round the way that they have been going.

A step is mostly noise, and a higher rate would only add to that. What persists over hundreds of steps is the way along
the loss's long, flat valleys, so that alone is amplified. It divides the error of a long fit by three.
"""

from __future__ import annotations

from torch import Tensor

from ..tuning import networks as tuning


class Extrapolation:
    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self.drifts = [0 * stack for stack in weights]  # the mean move of a step

    def begin_round(self) -> None:
        self._starts = [stack.clone() for stack in self._weights]

    def end_round(self, gain: float, share: float, taken: int, steps: int) -> None:
        (least, most), (shortest, longest) = tuning.SPANS, tuning.EXTRAPOLATION_WARM_UP
        span = min(max(taken * tuning.REMEMBERED_SHARE, least), most)
        warmth = max(taken / longest, min(taken / shortest, 2 * (1 - share)))
        gain *= (span / least) ** tuning.SPAN_GAIN * min(warmth, 1) * min(share / tuning.LAST_SHARE, 1)
        for weights, start, drift in zip(self._weights, self._starts, self.drifts):
            drift.lerp_((weights - start) / steps, steps / span)
            weights.add_(drift, alpha=gain * steps)
