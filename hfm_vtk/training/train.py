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
from .grid.pilot import has_fine_eddies
from .grid.raster import Raster, rasterise
from .interruption import stop_requests
from .neighbours import Change, measure_change
from .partner import Partner


def train(snapshots: Snapshots, settings: Settings, course: Course) -> Model:
    if snapshots.steady and not settings.diffusivity:
        raise InputError("Steady dye fixes the speed only through diffusion. Give a --diffusivity above 0.")
    change = measure_change(snapshots)
    require_pattern(change)
    # A fit that diverges is noticed and taken back, so NumPy need not warn of it.
    with Device(settings.device) as device, np.errstate(all="ignore"):
        identity = {"data": data_mark(snapshots), "settings": asdict(replace(settings, device=str(device.place)))}
        if raster := _raster_if_suited(snapshots, settings, course, change, device):
            return _run(GridFit(snapshots, settings, course, device, identity, change, raster))
        with Partner(device) as partner:
            return _run(Fit(snapshots, settings, course, device, identity, change, partner))


def _run(fit: Fit | GridFit) -> Model:
    with stop_requests() as stop:
        return fit.run(stop)


def _raster_if_suited(
    snapshots: Snapshots, settings: Settings, course: Course, change: Change, device: Device
) -> Raster | None:
    """An earlier model goes on by the method that made it."""
    detail = measure_detail(snapshots)
    earlier = course.start or (load(course.checkpoint) if course.checkpoint and course.resumes else None)
    suited = isinstance(earlier.windows[0], Mosaic) if earlier else suits_a_grid(snapshots, change, detail)
    if suited is None:
        suited = has_fine_eddies(snapshots, detail, settings, device.place)
    return rasterise(snapshots, detail) if suited else None
