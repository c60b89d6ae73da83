"""From snapshots and settings to a model, by the method that suits the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.errors import InputError
from ..data.snapshots import Snapshots
from ..model.model import Model, load
from ..model.mosaic import Mosaic
from ..physics.lighting import UNEVEN_LIGHT
from ..physics.problem import Problem
from ..physics.transport import SCALAR
from .assessment.diagnosis import require_pattern
from .course import Course
from .grid.fit import GridFit
from .grid.pilot import has_fine_eddies
from .grid.raster import Raster, rasterise
from .job import Job
from .networks.fit import NetworkFit
from .runtime.checkpoint import data_mark
from .runtime.device import Device
from .runtime.interruption import stop_requests
from .runtime.process import SecondProcess
from .runtime.worker import Worker
from .settings import Settings
from .setup.detail import measure_detail, suits_a_grid
from .setup.neighbours import measure_change


def train(snapshots: Snapshots, settings: Settings, course: Course, process: SecondProcess) -> Model:
    if snapshots.steady and not settings.diffusivity:
        raise InputError("Steady dye fixes the speed only through diffusion. Give a --diffusivity above 0.")
    problem, change = problem_of(snapshots, settings), measure_change(snapshots)
    require_pattern(change)
    # A fit that diverges is noticed and taken back, so NumPy need not warn of it.
    with Device(settings.device) as device, np.errstate(all="ignore"):
        identity = {"data": data_mark(snapshots), "settings": replace(settings, device=str(device.place)).keywords()}
        job = Job(snapshots, change, problem, settings, course, device, identity)
        raster = _raster_if_suited(job)
        if raster or not device.has_spare_cores:
            process.close()
        fit = GridFit(job, raster) if raster else NetworkFit(job, Worker(process))
        with stop_requests() as stop:
            return fit.run(stop)


def problem_of(snapshots: Snapshots, settings: Settings) -> Problem:
    facts = {SCALAR: True, UNEVEN_LIGHT: snapshots.black_level is not None and not snapshots.steady}
    return Problem.of(settings.given, [fact for fact, holds in facts.items() if holds], snapshots.dimension)


def _raster_if_suited(job: Job) -> Raster | None:
    """An earlier model goes on by the method that made it."""
    snapshots, course, detail = job.snapshots, job.course, measure_detail(job.snapshots)
    earlier = course.start or (load(course.checkpoint) if course.checkpoint and course.resumes else None)
    suited = isinstance(earlier.windows[0], Mosaic) if earlier else suits_a_grid(snapshots, job.change, detail)
    if suited is None:
        suited = has_fine_eddies(snapshots, detail, job.settings, job.device.place)
    return rasterise(snapshots, detail) if suited else None
