"""A glance at the flow itself, for data whose dye does not say which method suits it."""

from __future__ import annotations

import math

import torch

from ...core.errors import InputError
from ..job import Job
from ..setup.detail import Detail
from ..tuning.grid import PILOT_ERROR, PILOT_FRAMES, PILOT_RESIDUAL, PILOT_ROUNDS, PILOT_SAMPLES, PILOT_WAVES
from .forces import forces_of
from .raster import rasterise
from .rounds import Allowance, at_rest, run_round
from .tiling import clip_of, cut_into_boxes, fullest


def has_fine_eddies(job: Job, detail: Detail) -> bool:
    """Fits a few frames until they are explained. A smooth flow does that with long waves alone."""
    snapshots, settings, device = job.snapshots, job.settings, job.device.place
    if not detail.on_lattice and snapshots.counts.max() > PILOT_SAMPLES:
        return False
    times = snapshots.times[max(len(snapshots) - PILOT_FRAMES, 0) // 2 :][:PILOT_FRAMES]
    try:
        raster = rasterise(snapshots.between(times[0], times[-1]), detail)
    except InputError:
        return False  # these frames may be blank where others are not
    boxes = cut_into_boxes(raster.times / raster.interval, raster.fluid.shape)
    box = boxes[fullest(raster, boxes)]
    clip, (tile, standing) = (
        clip_of(raster, box, device, forces_of(job.problem, settings, raster)),
        at_rest(raster, box, settings),
    )
    allowed = Allowance(settings.viscosity is None, settings.diffusivity is None, 0, 1, math.inf)
    size = float(raster.fluid.sum()) ** (1 / len(clip.size))
    with torch.no_grad():
        while standing.rounds < PILOT_ROUNDS:
            waves, was_sharp = tile.modes.cutoff * size, standing.sharp
            tile, standing = run_round(clip, tile, standing, allowed, lambda: True)
            if standing.sharp and standing.transport < PILOT_RESIDUAL:
                return waves > PILOT_WAVES and standing.findings["error"] < PILOT_ERROR * (standing.speed or 0)
            if was_sharp and waves > 2 * PILOT_WAVES:
                break
    return False
