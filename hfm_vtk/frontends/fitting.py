"""`hfm_vtk.fit`, with its progress and summary on standard error."""

from __future__ import annotations

import os
import time
import warnings
from pathlib import Path
from typing import Any

from ..core.atomic import check_writable
from ..core.errors import InputError
from ..data.snapshots import Snapshots
from ..files.changes import Watch
from ..files.conditions import with_conditions
from ..files.reading import read
from ..model.model import Model
from ..model.pressure import PressureScale, positive
from ..physics.effects import PARAMETERS
from ..training.runtime.process import SecondProcess
from ..training.settings import Settings
from .given import as_model
from .progress import ProgressDisplay


class UnfinishedFit(UserWarning):
    """A fit was stopped, and returned its model as it stood."""


class FailedFit(UserWarning):
    """A fit ended, and returned a model that fails its own checks."""


def fit(
    snapshots: Any = None,
    viscosity: float | None = None,
    diffusivity: float | None = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    density: float | None = None,
    pressure_reference: Any = None,
    start: Model | str | os.PathLike[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: float = 20,
    resume: bool = False,
    anyway: bool = False,
    progress: bool = True,
    started: float | None = None,
    **others: Any,
) -> Model:
    """Infer velocity and pressure from snapshots of concentration.

    `snapshots` may also be whatever `read` takes, such as a path or an array of frames, with its keywords.
    The viscosity is kinematic. It and the diffusivity are in the snapshots' units, and are inferred if left out.
    `others` are `wall`, `slip_wall`, `velocity`, `velocity_array`, `region`, `time_range` and `steady`, as for `read`,
    and the parameters of any further physics, by the names of their options.
    `seconds` bounds the whole fit, counted from `started` (a `time.monotonic()`) or from now.
    `start` is a model to train further. `checkpoint` is a file to keep the fit's progress in, which `resume` goes
    on from. Ctrl-C or SIGTERM returns the model as it stands, marked as unfinished.
    A model that fails its checks is returned too, with a warning. It gives fields only with `anyway`.
    """
    started = time.monotonic() if started is None else started
    physics = {name: others.pop(name, None) for name in PARAMETERS} | {
        "viscosity": viscosity,
        "diffusivity": diffusivity,
    }
    settings = Settings.of(**physics, seconds=seconds, steps=steps, seed=seed, device=device)
    snapshots = (with_conditions if isinstance(snapshots, Snapshots) else read)(snapshots, **others)
    PressureScale(density, pressure_reference).check(snapshots.region)
    start = None if start is None else as_model(start)
    checkpoint = None if checkpoint is None else Path(checkpoint)
    if checkpoint:
        check_writable(checkpoint, snapshots.sources)
    elif resume:
        raise InputError("resume=True needs a file to go on from. Give it as checkpoint=.")
    every = positive(checkpoint_every, "--checkpoint-every")
    inputs = Watch(snapshots.sources)
    with SecondProcess() as process:
        from ..training.course import Course
        from ..training.runtime.distributed import leads
        from ..training.train import train

        with ProgressDisplay(settings, progress and leads()) as display:
            course = Course(started, display.show, start, checkpoint, every, resume, display.say)
            model = train(snapshots, settings, course, process)
    if changed := inputs.changed():
        model.record["warnings"].append(f"{changed.name} was changed during the fit, which is of the data as it was.")
    display.say(model.summary())
    if not model.record["finished"]:
        warnings.warn("The fit was stopped, so the model is unfinished.", UnfinishedFit, stacklevel=2)
    elif model.verdict.failure and not anyway:
        warnings.warn(f"The fit failed its checks. {model.verdict.failure}", FailedFit, stacklevel=2)
    return model.with_pressure(density, pressure_reference).anyway(anyway)
