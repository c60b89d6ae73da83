"""Leica's LIF, through liffile. Lengths are in metres."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import liffile
import numpy as np

from ....core.errors import InputError
from ....data.names import listed
from ....meshes.blocks import matching
from .. import Series, as_damage
from .stack import series_of_stack, steps_of


def open_series(path: Path, parts: Sequence[str] = ()) -> Series:
    with as_damage(path, Exception):
        images = {image.path: image for image in liffile.LifFile(path).images}
        names = matching(parts, images, path) if parts else [n for n in images if "T" in images[n].sizes] or images
        if len(names) != 1:
            raise InputError(f"{path} holds the series {listed(names)}. Choose one, as in {path.name}:NAME.")
        image: Any = images[next(iter(names))]
        sizes, stamps, times = image.sizes, image.timestamps, image.coords.get("T")
        # There is a stamp for each plane, to the millisecond: too coarse for a fast scan, which is even anyway.
        if times is not None and stamps is not None and len(stamps) and len(stamps) % len(times) == 0:
            stamped = (stamps[:: len(stamps) // len(times)] - stamps[0]) / np.timedelta64(1, "s")
            times = stamped if np.abs(stamped - (times - times[0])).max() > 0.002 else times
        steps = steps_of(image.coords)
    return series_of_stack(path, sizes, lambda index: image.frame(**index), steps, None if times is None else [*times])
