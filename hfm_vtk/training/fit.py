"""From snapshots and settings to a model."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from ..model.window import Window
from .backend import Device
from .budget import Budget
from .pools import fill_pools
from .recovery import Recovery
from .sizing import default_seconds, size_for
from .trainer import Trainer

_CLOSING_SECONDS = 0.3  # kept back for the last measurements


class Status(NamedTuple):
    """How a fit stands, in the user's units."""

    done: float  # 0 to 1
    seconds_left: float
    misfit: float  # over the concentration's spread
    speed: float
    size: float  # of the region


def train(snapshots: Snapshots, settings: Settings, started: float, report: Callable[[Status], None]) -> Model:
    """`started` is the `time.monotonic()` from which the seconds count."""
    assert settings.viscosity is not None and settings.diffusivity is not None
    with Device(settings.device) as device:
        if not settings.steps and not settings.seconds:
            seconds = default_seconds(int(snapshots.counts.sum()), snapshots.dimension, device.is_gpu)
            settings = replace(settings, seconds=seconds)
        pools = fill_pools(snapshots, range(len(snapshots)), np.random.default_rng(settings.seed), device.place)
        scales, size = pools.scales, size_for(settings, device.is_gpu)
        trainer = Trainer(pools, size, settings.viscosity, settings.diffusivity, settings.seed, device)
        budget, recovery = Budget(settings, started + (settings.seconds or 0) - _CLOSING_SECONDS), Recovery(trainer)
        while budget.done < 1:
            rate, count = budget.next_round(size.round)
            trainer.run_round(rate * recovery.caution, count)
            recovery.check()
            now = trainer.loss.running
            speed = float(now.velocity) ** 0.5 * scales.speed
            report(Status(budget.done, budget.seconds_left, float(now.misfit) ** 0.5, speed, scales.size))
        final = trainer.measure()
    record = {
        "steps": budget.steps,
        "seconds": time.monotonic() - started,
        "device": str(device.place),
        "speed": float(final.velocity) ** 0.5 * scales.speed,
        "size": scales.size,
        "misfit": float(final.misfit) ** 0.5,
        "residuals": {
            "transport": float(final.transport / final.transport_terms) ** 0.5,
            "momentum": float(final.momentum / final.momentum_terms) ** 0.5,
            "continuity": float(final.continuity / final.continuity_terms) ** 0.5,
        },
    }
    window = Window(snapshots.region.time_span, scales, trainer.layers())
    return Model(snapshots.region, snapshots.times, [window], settings.viscosity, settings.diffusivity, record)
