"""The dye along the flow's paths, where the transport equation has only its linear terms."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..tuning import grid as tuning
from .paths import Paths, middles, runs_of_frames
from .tiling import Clip
from .tools.filters import blurred, blurring, cell_means, differentiating, even_places, look_up, refining
from .tools.flow import Flow
from .tools.products import across, along, tensor

_BATCH = 300_000  # places at a time, which keeps the work in the cache


class Tracks(NamedTuple):
    """Fields (runs, *places), each at the middle of a run of frames."""

    times: np.ndarray
    spread: np.ndarray  # of each run's times. Times the rate, it has the same noise as the dye.
    counts: np.ndarray  # of each run's frames
    places: list[np.ndarray]
    dye: Tensor  # the mean along a path
    rate: Tensor  # and the slope of a line through the values
    valid: Tensor  # from 0 to 1: whether the path stays within the data

    def derivatives(self, values: Tensor, order: int = 1) -> list[Tensor]:
        matrices = [tensor(differentiating(at, order), values.device) for at in self.places]
        return [along(values, matrix, axis) for axis, matrix in enumerate(matrices, 1)]

    def local_mean(self, values: Tensor, width: float) -> Tensor:
        """A blur, by way of a coarser grid."""
        size = [round(at[0] + at[-1] + 1) for at in self.places]
        cells = even_places(size, max(width / tuning.CELLS_PER_BLUR, self.places[0][1] - self.places[0][0]))
        coarse = blurred(cell_means(values, cells, self.places), cells, width)
        back = [[np.interp(at, middle, row) for row in np.eye(len(middle))] for at, middle in zip(self.places, cells)]
        return across(coarse, [tensor(np.transpose(rows), values.device) for rows in back])


def follow(clip: Clip, flow: Flow, speed: float | None, blur: float) -> Tracks:
    """With no speed known yet, every run is two frames."""
    step, device = max(blur / tuning.PATHS_PER_BLUR, 1), clip.frames.device
    fine_step = step / (tuning.REFINEMENT[len(clip.size)] if blur < tuning.SHARP else 2)
    places, fine = even_places(clip.size, step), even_places(clip.size, fine_step)
    refinement = [tensor(refining(pixels, blur, fine_step), device) for pixels in clip.size]
    paths, batch = Paths(flow, speed or 0.0, places), max(_BATCH // math.prod(map(len, places)), 2)
    parts = []
    for alike in runs_of_frames(clip.times, speed or math.inf, max(tuning.TRAVEL, blur / tuning.PATHS_PER_BLUR)):
        for runs in np.array_split(alike, math.ceil(len(alike) / batch)):
            times = clip.times[runs]
            offsets = times - times.mean(1, keepdims=True)
            slopes = tensor(offsets / np.square(offsets).sum(1, keepdims=True), device)
            dye, rate = (clip.frames.new_zeros(len(runs), *map(len, places)) for _ in range(2))
            valid = torch.ones_like(dye)
            for numbers, slope, positions in zip(runs.T, slopes.T, paths.through(times)):
                values = look_up(across(clip.frames[numbers], refinement)[:, None], fine, positions)[:, 0]
                dye.add_(values, alpha=1 / runs.shape[1])
                rate.addcmul_(values, slope.view(-1, *[1] * len(places)))
                torch.minimum(valid, _validity(clip, numbers, positions, blur), out=valid)
            parts.append((middles(times), times.std(1), np.full(len(runs), runs.shape[1]), dye, rate, valid))
    columns = list(zip(*parts))
    at, spread, counts = map(np.concatenate, columns[:3])
    order = np.argsort(at)
    return Tracks(at[order], spread[order], counts[order], places, *(torch.cat(field)[order] for field in columns[3:]))


def _validity(clip: Clip, numbers: np.ndarray, positions: Tensor, blur: float) -> Tensor:
    """Interpolation and blur need neighbours, so it falls off just before the data ends."""
    half = positions.new_tensor(clip.size).view(-1, *[1] * len(clip.size)) / 2
    depth = (half - (positions - (half - 0.5)).abs_()).amin(1)
    valid = depth.div_(max(blur, 1)).sub_(0.5).clamp_(0, 1)
    if clip.seen is None:
        return valid
    erosion = [tensor(blurring(pixels, max(blur / 2, 1)), positions.device) for pixels in clip.size]
    seen = across(clip.seen[numbers].float(), erosion).mul_(4).sub_(3).clamp_(0).square_()
    return valid.mul_(look_up(seen[:, None], even_places(clip.size, 1), positions)[:, 0])
