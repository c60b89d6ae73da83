"""How large the networks and batches are, and how long a fit runs when the user does not say."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..core.settings import Settings

LONGEST_DEFAULT = 780.0  # seconds
_GPU_SPEED = 20  # a guess at a GPU's pace over that of two cores
_STEP_SECONDS = 0.005  # a typical step on two cores
_DEPTHS = 6, 6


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
    """More data shows more detail, which takes longer to fit; a third dimension takes twice as long."""
    seconds = min(max(0.3 * samples**0.5, 60), LONGEST_DEFAULT / 2) * (dimension - 1)
    return seconds / 5 if gpu else seconds


def effort_of(settings: Settings, gpu: bool) -> float:
    """In seconds on two cores. It never comes from a timing, so that the same steps give the same model."""
    return (settings.steps or 0) * _STEP_SECONDS + (settings.seconds or 0) * (_GPU_SPEED if gpu else 1)


def size_for(effort: float, renewals: float, noise: float, gpu: bool, most_weights: int) -> Size:
    """`renewals` is how often the pattern of dye changes beyond recognition; `noise` its share of the variance."""
    growth = min(max(effort / 30, 1), 200)
    widest = 8 * int((most_weights / sum(_DEPTHS)) ** 0.5 / 8)
    width = 16 * round(3 * growth**0.17)
    # The dye's network has the samples to work on as well, so the flow's can be wider in the same time.
    dye, flow = min(width, widest), min(width + 16, widest)
    points = 64 * round(4 * growth**0.2) * (4 if gpu else 1)
    return Size(
        dye=(dye - 1,) * _DEPTHS[0],
        flow=(flow - 1,) * _DEPTHS[1],
        points=points,
        samples=points * (12 if noise > 0.1 else 4),
        rate=0.015 * (48 / max(dye, 48)) ** 0.8,
        quickness=min(max(renewals / 4, 1), 6) ** 0.5,
        round=20 if gpu else 10,
    )
