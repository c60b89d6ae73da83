"""From snapshots and settings to a model, by the method that suits the data."""

from __future__ import annotations

from dataclasses import asdict, replace

import numpy as np

from ..core.errors import InputError
from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model, load
from ..model.mosaic import Mosaic
from .backend import Device
from .checkpoint import data_mark
from .course import Course
from .detail import measure_detail, suits_a_grid
from .diagnosis import require_pattern
from .fit import Fit
from .grid.fit import GridFit
from .interruption import stop_requests
from .neighbours import measure_change
from .partner import Partner


def train(snapshots: Snapshots, settings: Settings, course: Course) -> Model:
    if snapshots.steady and not settings.diffusivity:
        raise InputError("Steady dye fixes the speed only through diffusion. Give a --diffusivity above 0.")
    change, detail = measure_change(snapshots), measure_detail(snapshots)
    require_pattern(change)
    # A model goes on by the method that made it.
    earlier = course.start or (load(course.checkpoint) if course.checkpoint and course.resumes else None)
    on_grid = isinstance(earlier.windows[0], Mosaic) if earlier else suits_a_grid(snapshots, change, detail)
    # A fit that diverges is noticed and taken back, so NumPy need not warn of it.
    with Device(settings.device, shared=not on_grid) as device, Partner(device) as partner, np.errstate(all="ignore"):
        identity = {"data": data_mark(snapshots), "settings": asdict(replace(settings, device=str(device.place)))}
        fit = (
            GridFit(snapshots, settings, course, device, identity, change, detail)
            if on_grid
            else Fit(snapshots, settings, course, device, identity, change, partner)
        )
        with stop_requests() as stop:
            return fit.run(stop)
