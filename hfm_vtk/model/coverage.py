"""Telling users that they ask for a flow when a model has none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..core.errors import InputError

if TYPE_CHECKING:
    from ..geometry.region import Region


def check_times(region: Region, times: Iterable[float]) -> None:
    for time in times:
        if not region.covers(time):
            first, last = region.time_span
            raise InputError(
                f"The time {time:.10g} is outside the model's span. Give times from {first:.10g} to {last:.10g}."
            )
