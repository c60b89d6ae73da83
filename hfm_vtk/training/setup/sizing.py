"""How large the networks and batches are, and how long a fit runs when the user does not say."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..settings import Settings
from ..tuning import networks as tuning


@dataclass(frozen=True)
class Size:
    dye: tuple[int, ...]  # the widths of the hidden layers
    flow: tuple[int, ...]
    points: int  # residual points a step
    samples: int  # concentration samples a step
    rate: float
    quickness: float  # of the first layer's waves in time, against those in space
    round: int  # steps between turns of the optimiser's bases

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Size:
        return cls(**{**values, "dye": tuple(values["dye"]), "flow": tuple(values["flow"])})


def default_seconds(samples: int, dimension: int, gpu: bool) -> float:
    least, most = tuning.DEFAULT_SECONDS
    seconds = min(max(tuning.SECONDS_A_ROOT_SAMPLE * samples**0.5, least), most) * (dimension - 1)
    return seconds / tuning.GPU_HASTE if gpu else seconds


def effort_of(settings: Settings, gpu: bool) -> float:
    """In seconds on two cores. It never comes from a timing, so that the same steps give the same model."""
    return (settings.steps or 0) * tuning.STEP_SECONDS + (settings.seconds or 0) * (tuning.GPU_SPEED if gpu else 1)


def size_for(effort: float, renewals: float, noise: float, gpu: bool, most_weights: int) -> Size:
    """`renewals` is how often the pattern of dye changes beyond recognition; `noise` its share of the variance."""
    growth = min(max(effort / tuning.BASE_EFFORT, 1), tuning.MOST_GROWTH)
    widest = 8 * int((most_weights / (2 * tuning.DEPTH)) ** 0.5 / 8)
    width = _rounded(tuning.WIDTH * growth**tuning.WIDTH_GROWTH, tuning.WIDTH_STEP)
    # The dye's network has the samples to work on as well, so the flow's can be wider in the same time.
    dye, flow = min(width, widest), min(width + tuning.WIDTH_STEP, widest)
    points = _rounded(tuning.POINTS * growth**tuning.POINTS_GROWTH, tuning.POINTS_STEP)
    points *= tuning.GPU_POINTS if gpu else 1
    return Size(
        dye=(dye - 1,) * tuning.DEPTH,
        flow=(flow - 1,) * tuning.DEPTH,
        points=points,
        samples=points * (tuning.NOISY_SAMPLES_A_POINT if noise > tuning.NOISY else tuning.SAMPLES_A_POINT),
        rate=tuning.RATE * min(tuning.WIDTH / dye, 1) ** tuning.RATE_FALL,
        quickness=min(max(renewals / tuning.RENEWALS_A_WAVE, 1), tuning.MOST_WAVES) ** 0.5,
        round=tuning.GPU_ROUND if gpu else tuning.ROUND,
    )


def _rounded(number: float, step: int) -> int:
    return step * round(number / step)
