"""Telling users that they ask for a flow where or when a model has none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..core.errors import InputError

if TYPE_CHECKING:
    from ..core.region import Region


def check_times(region: Region, times: Iterable[float]) -> None:
    for time in times:
        if not region.contains(region.quadrature(time)[:1], time).any():
            first, last = region.time_span
            raise InputError(
                f"The time {time:.10g} is outside the model's span. Give --times from {first:.10g} to {last:.10g}."
            )


def outside_error(region: Region, label: str) -> InputError:
    bounds = ", ".join(f"{axis} {low:.7g} to {high:.7g}" for axis, (low, high) in zip("xyz", region.bounds))
    first, last = region.time_span
    return InputError(
        f"{label} lies wholly outside the model's region ({bounds}, time {first:.10g} to {last:.10g}). "
        "Give it in the coordinates and units of the data that was fitted."
    )
