"""A glance at the flow itself, for data whose dye does not say which method suits it."""

from __future__ import annotations

import math

import torch

from ...core.settings import Settings
from .raster import Raster
from .rounds import Terms, at_rest, run_round
from .tiling import clip_of, cut_into_boxes, fullest
from .tuning import PILOT_ERROR, PILOT_FRAMES, PILOT_RESIDUAL, PILOT_ROUNDS, PILOT_WAVES


def has_fine_eddies(raster: Raster, settings: Settings, device: torch.device) -> bool:
    """Fits a few frames until they are explained. A smooth flow does that with long waves alone."""
    boxes, first = cut_into_boxes(raster.frames.shape), max(len(raster.times) - PILOT_FRAMES, 0) // 2
    box = boxes[fullest(raster, boxes)]._replace(frames=slice(first, first + PILOT_FRAMES))
    clip, (tile, standing) = clip_of(raster, box, device), at_rest(raster, box, settings)
    terms = Terms(settings.viscosity is None, settings.diffusivity is None, 0, 1, math.inf)
    size = float(raster.fluid.sum()) ** (1 / len(clip.size))
    with torch.no_grad():
        while standing.rounds < PILOT_ROUNDS:
            waves, was_sharp = tile.modes.cutoff * size, standing.sharp
            tile, standing = run_round(clip, tile, standing, terms, lambda: True)
            if standing.sharp and standing.transport < PILOT_RESIDUAL:
                return waves > PILOT_WAVES and standing.findings["error"] < PILOT_ERROR * (standing.speed or 0)
            if was_sharp and waves > 2 * PILOT_WAVES:
                break
    return False
