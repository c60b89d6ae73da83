"""Telling users that they ask for a flow when a model has none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..core.errors import InputError, UntrustedModel

if TYPE_CHECKING:
    from ..geometry.region import Region
    from .model import Model


def check_times(region: Region, times: Iterable[float]) -> None:
    for time in times:
        if not region.covers(time):
            first, last = region.time_span
            raise InputError(
                f"The time {time:.10g} is outside the model's span. Give times from {first:.10g} to {last:.10g}."
            )


def require_flow_at(model: Model, times: Iterable[float]) -> None:
    """For a result that would otherwise be blank."""
    model.require_trusted()
    if not model.unchecked and not any(map(model.verdict.share_at, times)):
        raise UntrustedModel(
            "The flow is not determined at the chosen time. Choose another; the field `valid` shows which are. "
            "(anyway=True or --anyway gives the flow regardless.)"
        )
