"""Where and when a model's flow is determined, and whether enough of it is left to be given out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from ..core.errors import UntrustedModel
from ..data.times import interval_ratios
from .causes import likeliest_cause, main_residual

if TYPE_CHECKING:
    from .model import Model

POINT_LIMIT = 0.5  # a point's uncertainty, against the larger of its own speed and the record's
MEAN_LIMIT = 0.3  # the RMS uncertainty of a time's remaining points, against their speed or the record's
STRICT_LIMIT = 0.2  # in place of the first, at a time that is over the second
MOST_DYE_SPEED = 3  # against the region's RMS speed: that of the dye's contours stands for the record's, if it is more
LEAST_VALID = 0.1  # of space and time
RESIDUAL_LIMIT = 0.3  # of transport or, without dye, of continuity
LEAST_VALID_WALL = 0.75  # of a wall's area for a force, and of the time for a mean stress
# An interval is not bridged if it is so many times those around it, and the flow covers so much of the region in it.
LONGEST_BRIDGE, BRIDGED_TRAVEL = 20, 0.1

_PLACES, _TIMES = 1000, 16  # at which a model is judged
_ROUNDING = 0.02  # of the shortest interval, by which a time may miss a snapshot's


class Verdict:
    """Worked out from the record and the uncertainty field when it is first needed, so it is never stored."""

    def __init__(self, model: Model) -> None:
        # A plume in still air is judged by its own speed, and not by the mean over the room.
        speed = model.record.get("speed", 0.0)
        self._model, self._speed = model, min(model.record.get("dye_speed", speed), MOST_DYE_SPEED * speed)
        self._by_time: dict[float, tuple[float, float]] = {}
        self.slack = _ROUNDING * float(np.diff(model.times).min()) if len(model.times) > 1 else 0.0

    @cached_property
    def failure(self) -> str | None:
        """What is wrong, its likeliest cause and the remedy, in one line. None if the model passes."""
        record = self._model.record
        if not record.get("finished", True):
            return f"The fit is unfinished, at {record['done']:.0%}. Go on with --resume."
        equation, residual = main_residual(record)
        if residual > RESIDUAL_LIMIT:
            fault = f"The equations do not explain the data: the {equation} residual is {residual:.0%}."
        elif any(share >= LEAST_VALID for share in accumulate(self._shares())):
            return None
        else:
            fault = f"The flow is determined in {self.valid_share:.0%} of the region and time."
        undetermined = record.get("undetermined")
        return undetermined[0]["cause"] if undetermined else f"{fault} {likeliest_cause(self._model)}"

    def require_passed(self) -> None:
        if self.failure:
            raise UntrustedModel(f"{self.failure} (anyway=True or --anyway gives the flow regardless.)")

    @cached_property
    def valid_share(self) -> float:
        """Of the region and of the time that the snapshots sample."""
        return float(sum(self._shares()))

    def _shares(self) -> Iterator[float]:
        """Snapshots count alike, so that a long pause does not outweigh the bursts around it."""
        times = self._model.times
        chosen = times[((np.arange(_TIMES) + 0.5) * len(times) / _TIMES).astype(int)]
        return (self.share_at(time) / _TIMES for time in chosen.tolist())

    def trusts(self, points: np.ndarray, time: float) -> np.ndarray:
        """Which of these points of the region are valid."""
        if not len(points) or not self.share_at(time):
            return np.zeros(len(points), bool)
        return self._within_limit(points, time, self._uncertainty(points, time), self._by_time[time][1])

    def in_gap(self, time: float) -> bool:
        """Whether no window of the fit saw this time, or the snapshots around it are too far apart."""
        if self._model.region.steady:
            return False
        seen = any(self._within(window.span, time) for window in self._model.windows)
        return not seen or any(first + self.slack < time < last - self.slack for first, last in self._long_intervals)

    @cached_property
    def _long_intervals(self) -> list[tuple[float, float]]:
        times, size = self._model.times, self._model.record.get("size", 0.0)
        long = (interval_ratios(times) > LONGEST_BRIDGE) & (np.diff(times) * self._speed > BRIDGED_TRAVEL * size)
        return list(zip(times[:-1][long].tolist(), times[1:][long].tolist()))

    def _within(self, span: tuple[float, float], time: float) -> bool:
        first, last = self._model.region.time_span
        return span[0] - self.slack <= min(max(time, first), last) <= span[1] + self.slack

    def share_at(self, time: float) -> float:
        """The valid share of the region, which is 0 at a time that is not determined."""
        if time not in self._by_time:
            self._by_time[time] = self._judge(time)
        return self._by_time[time][0]

    def _judge(self, time: float) -> tuple[float, float]:
        """The valid share, and the limit for a point."""
        record = self._model.record
        if not record.get("finished", True) or main_residual(record)[1] > RESIDUAL_LIMIT or self.in_gap(time):
            return 0.0, 0.0
        if any(self._within(part["span"], time) for part in record.get("undetermined", ())):
            return 0.0, 0.0
        points = self._model.region.quadrature(time)[:_PLACES]
        uncertainty = self._uncertainty(points, time)
        kept = self._within_limit(points, time, uncertainty, POINT_LIMIT)
        if not kept.any():
            return 0.0, 0.0
        least_speed = _rms(uncertainty[kept]) / MEAN_LIMIT
        if least_speed > self._speed and least_speed > _rms(self._speeds(points[kept], time)):
            return float(self._within_limit(points, time, uncertainty, STRICT_LIMIT).mean()), STRICT_LIMIT
        return float(kept.mean()), POINT_LIMIT

    def _within_limit(self, points: np.ndarray, time: float, uncertainty: np.ndarray, limit: float) -> np.ndarray:
        # The velocity costs far more than its uncertainty, so it is looked at only where it decides.
        kept = uncertainty <= limit * self._speed
        if len(doubtful := np.flatnonzero(~kept)):
            kept[doubtful] = uncertainty[doubtful] <= limit * self._speeds(points[doubtful], time)
        return kept

    def _uncertainty(self, points: np.ndarray, time: float) -> np.ndarray:
        return self._model.evaluate(points, time, ["velocity_uncertainty"])["velocity_uncertainty"]

    def _speeds(self, points: np.ndarray, time: float) -> np.ndarray:
        return np.linalg.norm(self._model.evaluate(points, time, ["velocity"])["velocity"], axis=1)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
