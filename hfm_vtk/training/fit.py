"""From snapshots and settings to a model."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from ..core.errors import FitError
from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from ..model.window import Window
from .backend import choose_device
from .pools import fill_pools
from .trainer import ROUND, Size, Trainer

SIZE = Size()


class Progress(NamedTuple):
    done: float
    misfit: float


def train(snapshots: Snapshots, settings: Settings, started: float, report: Callable[[Progress], None]) -> Model:
    assert settings.viscosity is not None and settings.diffusivity is not None
    device = choose_device(settings.device)
    pools = fill_pools(snapshots, range(len(snapshots)), np.random.default_rng(settings.seed), device)
    trainer = Trainer(pools, SIZE, settings.viscosity, settings.diffusivity, settings.seed, device)
    steps, begun, deadline = 0, time.monotonic(), started + (settings.seconds or 300) - 0.2
    done = 0.0
    while done < 1:
        count = min(ROUND, (settings.steps or steps + ROUND) - steps)
        trainer.run_round(min((steps + ROUND) / 100, 1) * (1 - done), count)
        steps += count
        done = steps / settings.steps if settings.steps else (time.monotonic() - begun) / max(deadline - begun, 1e-3)
        if not torch.isfinite(trainer.loss.measures).all():
            raise FitError("The fit diverged. Check the units of --viscosity and --diffusivity.")
        report(Progress(min(done, 1), float(trainer.loss.measures[0].sqrt())))
    measures = trainer.loss.measures.cpu().numpy().astype(float)
    record = {
        "steps": steps,
        "seconds": time.monotonic() - started,
        "device": str(device),
        "speed": measures[7] ** 0.5 * pools.scales.speed,
        "size": pools.scales.length * 12**0.5,
        "misfit": measures[0] ** 0.5,
        "residuals": dict(zip(("transport", "momentum", "continuity"), np.sqrt(measures[1:4] / measures[4:7]))),
    }
    window = Window(snapshots.region.time_span, pools.scales, trainer.layers())
    return Model(snapshots.region, snapshots.times, [window], settings.viscosity, settings.diffusivity, record)
