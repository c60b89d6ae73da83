"""Nikon's ND2, through nd2. Lengths are in micrometres."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import nd2
import numpy as np

from .. import Series, as_damage
from .stack import series_of_stack


def open_series(path: Path) -> Series:
    with as_damage(path, Exception), nd2.ND2File(path) as opened:
        file: Any = opened
        sizes = dict(file.sizes)
        numbers = {(index.get("T", 0), index.get("Z", 0)): k for k, index in enumerate(file.loop_indices)}
        # An axis that was never calibrated has a step of 1. The oldest files tell neither that nor their times.
        known = (False,) * 3 if file.is_legacy else file.metadata.channels[0].volume.axesCalibrated
        steps = {letter: step for letter, step, is_known in zip("XYZ", file.voxel_size(), known) if is_known}
        firsts = [] if file.is_legacy else [numbers[time, 0] for time in range(sizes.get("T", 0))]
        times = [file.frame_metadata(number).channels[0].time.relativeTimeMs / 1000 for number in firsts]

    def plane(index: dict[str, int]) -> np.ndarray:
        with file:
            pixels = file.read_frame(numbers[index.get("T", 0), index.get("Z", 0)])
            pixels = np.array(pixels[index["C"]] if "C" in index else pixels)  # It maps the file, which is to close.
        return pixels[..., 2::-1] if "S" in sizes else pixels  # Blue is stored first.

    return series_of_stack(path, sizes, plane, steps, times)
