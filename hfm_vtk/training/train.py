"""From snapshots and settings to a model, by the method that suits the data."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..core.errors import FitError, InputError
from ..data.snapshots import Snapshots
from ..data.views import View
from ..model.model import Model
from ..model.mosaic import Mosaic
from ..physics.buoyancy import BUOYANCY
from ..physics.effects import PARAMETERS, SWITCHES
from ..physics.lighting import LIGHTING
from ..physics.navier_stokes import NAVIER_STOKES
from ..physics.parameters import INFER
from ..physics.steadiness import STEADINESS
from ..physics.thin_layers import DRAG, PLATES
from ..physics.transport import TRANSPORT
from .assessment.diagnosis import require_pattern
from .assessment.discovery import WHEN_FOUND
from .assessment.doubts import doubts
from .camera.cleaning import cleaned
from .course import Course
from .grid.fit import GridFit
from .grid.pilot import has_fine_eddies
from .grid.raster import Raster, rasterise
from .job import Job, problem_of
from .networks.fit import NetworkFit
from .runtime.availability import choose_place, lacks_memory
from .runtime.checkpoint import data_mark, read_checkpoint
from .runtime.defaults import usual_defaults
from .runtime.device import Device
from .runtime.distributed import launched
from .runtime.interruption import stop_requests
from .runtime.process import SecondProcess
from .runtime.worker import Worker
from .settings import Settings
from .setup.detail import measure_detail, suits_a_grid
from .setup.neighbours import measure_change
from .tuning.networks import KEPT_FRAMES

_ON_A_GRID = {TRANSPORT, NAVIER_STOKES, LIGHTING, STEADINESS, BUOYANCY, PLATES, DRAG}


def train(snapshots: Snapshots, settings: Settings, course: Course, process: SecondProcess) -> Model:
    """On the CPU after all, if the GPU that was taken by default turns out to be of no use."""
    notes: list[str] = []

    def note(sentence: str) -> None:
        notes.append(sentence)
        course.say(sentence)

    model, begun = None, _written_at(course.checkpoint)
    with usual_defaults():
        place = choose_place(settings.device, note)
        while model is None:
            try:
                model = _train_on(place, snapshots, settings, course, process)
            except RuntimeError as error:
                if "fork-based multiprocessing" in str(error):
                    raise FitError("PyTorch cannot fit in this forked process. Start workers by spawn.") from error
                if not lacks_memory(error):
                    raise
                if place.type == "cpu" or settings.device or launched():
                    remedy = "Fit less with --region or --binning" if place.type == "cpu" else "Give --device cpu"
                    raise FitError(f"The fit ran out of memory on {place}. {remedy}, or free some.") from error
                note("The GPU ran out of memory, so the fit goes on on the CPU.")
                place = torch.device("cpu")
                if _written_at(course.checkpoint) != begun:
                    course = replace(course, resume=True, started=time.monotonic())
    model.record["warnings"] += notes
    return model


def _written_at(checkpoint: Path | None) -> int | None:
    return checkpoint.stat().st_mtime_ns if checkpoint and checkpoint.exists() else None


def _train_on(
    place: torch.device, snapshots: Snapshots, settings: Settings, course: Course, process: SecondProcess
) -> Model:
    mark = data_mark(snapshots)
    if snapshots.has_scalar and snapshots.steady and measure_change(snapshots).goes_on:
        snapshots = snapshots.with_changing_dye()
    with np.errstate(all="ignore"):
        snapshots, faults, light = cleaned(snapshots)
    change = measure_change(snapshots)
    if snapshots.has_scalar:
        require_pattern(change)
    if snapshots.has_scalar and snapshots.steady and not settings.diffusivity:
        raise InputError("Steady dye fixes the speed only through diffusion. Give a --diffusivity above 0.")
    problem = problem_of(snapshots, settings)
    for name in course.start.parameters if course.start else ():
        if name not in problem.parameters and name not in WHEN_FOUND and name in SWITCHES:
            raise InputError(f"The --start model was fitted with {PARAMETERS[name].option}. Give that again.")
    # A fit that diverges is noticed and taken back, so NumPy need not warn of it.
    with Device(place) as device, np.errstate(all="ignore"):
        identity = {"data": mark, "settings": replace(settings, device=str(device.place)).keywords()}
        job = Job(snapshots, change, problem, settings, course, device, identity)
        fit = _fit_of(job, process)
        with stop_requests() as stop:
            model = fit.run(stop)
    left_out = [f"left out {phrase}" for phrase in snapshots.samples.left_out]
    model.record["recording"] = left_out + faults + _views_in_words(snapshots.views)
    model = replace(model, light=light, views=tuple(map(_excerpt, snapshots.views)))
    model.record["warnings"] += doubts(model, snapshots)
    return model


def _views_in_words(views: Sequence[View]) -> list[str]:
    if len(views) < 2:
        return ["sums along rays in one view"] * len(views)
    return [f"sums along rays in {len(views)} views, with gains {', '.join(f'{view.gain:.3g}' for view in views)}"]


def _excerpt(view: View) -> View:
    """The frames that a model keeps, to be shown beside the fitted ones."""
    return view.at_steps(np.unique(np.linspace(0, len(view.times) - 1, KEPT_FRAMES).round().astype(int)))


def _fit_of(job: Job, process: SecondProcess) -> GridFit | NetworkFit:
    course, path = job.course, job.course.checkpoint
    resumed = read_checkpoint(path, job.identity) if course.resume and path and path.exists() else None
    raster = _raster_if_suited(job, course.start or (resumed.model if resumed else None))
    if raster or not job.device.has_spare_cores:
        process.close()
    return GridFit(job, raster, resumed) if raster else NetworkFit(job, Worker(process), resumed)


def _raster_if_suited(job: Job, earlier: Model | None) -> Raster | None:
    """An earlier model goes on by the method that made it."""
    snapshots, obstacle = job.snapshots, _beyond_a_grid(job)
    if earlier and not isinstance(earlier.windows[0], Mosaic):
        return None
    if earlier and obstacle:
        raise InputError(
            f"The --start model was fitted on a grid, and only networks can fit {obstacle}. "
            "Leave out --start, or give the data and options of its fit."
        )
    if obstacle:
        return None
    detail = measure_detail(snapshots)
    suited = True if earlier else suits_a_grid(snapshots, job.change, detail)
    if suited is None:
        # A scalar that drives the flow gives it eddies as fine as its own pattern.
        suited = BUOYANCY in job.problem.effects or has_fine_eddies(job, detail)
    return rasterise(snapshots, detail) if suited else None


def _beyond_a_grid(job: Job) -> str | None:
    """What the fit has that only networks can take, in the user's words."""
    if not job.snapshots.has_scalar:
        return "velocities with no dye"
    if job.snapshots.views:
        return "sums along rays"
    for effect in job.problem.effects:
        if effect not in _ON_A_GRID:
            return " ".join(PARAMETERS[name].option for name in effect.when if name in PARAMETERS) or "this data"
    inferred = (name for name, value in job.settings.given.items() if value == INFER)
    return next((f"{PARAMETERS[name].option} {INFER}" for name in inferred), None)
