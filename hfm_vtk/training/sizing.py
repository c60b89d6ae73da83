"""How large the networks and batches are, and how long a fit runs when the user does not say."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.settings import Settings

LONGEST_DEFAULT = 840.0  # seconds
_GPU_SPEED = 20  # a guess at a GPU's pace over that of two cores
_STEP_SECONDS = 0.004  # a typical step on two cores


@dataclass(frozen=True)
class Size:
    dye: tuple[int, ...]  # the widths of the hidden layers
    flow: tuple[int, ...]
    points: int  # residual points a step
    samples: int  # concentration samples a step
    rate: float
    round: int  # steps between turns of the optimiser's bases


def default_seconds(samples: int, dimension: int, gpu: bool) -> float:
    """More data shows more detail, which takes longer to fit; a third dimension takes twice as long."""
    seconds = min(max(0.4 * samples**0.5, 60), LONGEST_DEFAULT / 2) * (dimension - 1)
    return seconds / 5 if gpu else seconds


def size_for(settings: Settings, gpu: bool) -> Size:
    """Depends on the settings alone, never on a timing, so that the same steps give the same model."""
    effort = settings.seconds * (_GPU_SPEED if gpu else 1) if settings.seconds else settings.steps * _STEP_SECONDS
    growth = min(max(effort / 30, 1), 200)
    width = 16 * round(3 * growth**0.18)
    points = 64 * round(4 * growth**0.3) * (4 if gpu else 1)
    return Size((width,) * 6, (width,) * 5, points, 4 * points, 0.015 * 48 / width, 20 if gpu else 10)
