"""`hfm_vtk.fit`, with its progress and summary on standard error."""

from __future__ import annotations

import sys
import time

from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model


def fit(
    snapshots: Snapshots,
    viscosity: float | None = None,
    diffusivity: float | None = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: bool = True,
    started: float | None = None,
) -> Model:
    """Infer velocity and pressure from the snapshots."""
    started = time.monotonic() if started is None else started
    settings = Settings(viscosity, diffusivity, seconds, steps, seed, device)
    from ..training.fit import train

    model = train(snapshots, settings, started, lambda _: None)
    if progress:
        print(model.summary(), file=sys.stderr)
    return model
