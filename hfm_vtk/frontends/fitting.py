"""`hfm_vtk.fit`, with its progress and summary on standard error."""

from __future__ import annotations

import time

from ..core.errors import InputError
from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from .progress import ProgressDisplay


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
    if not isinstance(snapshots, Snapshots):
        raise InputError(f"fit takes snapshots, not a {type(snapshots).__name__}. Get them from hfm_vtk.read.")
    from ..training.fit import train

    with ProgressDisplay(settings, progress) as display:
        model = train(snapshots, settings, started, display.show)
    display.say(model.summary())
    return model
