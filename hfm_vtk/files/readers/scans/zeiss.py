"""Zeiss's CZI, through czifile. Lengths are in metres."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import czifile
import numpy as np

from ....core.errors import InputError
from .. import Series, as_damage
from .stack import series_of_stack, steps_of


def open_series(path: Path) -> Series:
    with as_damage(path, Exception):
        file = czifile.CziFile(path)
        if len(file.scenes) > 1:
            raise InputError(f"{path} holds {len(file.scenes)} scenes. Export one.")
        [image] = file.scenes.values()
        sizes, starts = image.sizes, dict(zip(image.dims, image.start))
        stamps = file.timestamps if file.header.attachment_directory_position else None
        # The coordinate along T is the interval that was asked for, and the stamps are what happened.
        times = stamps if stamps is not None and len(stamps) == sizes.get("T") else image.coords.get("T")
        steps = steps_of(image.coords)

    @lru_cache(maxsize=1)
    def at_time(time: int | None) -> np.ndarray:
        """All planes at once, since each choice goes through the whole directory."""
        return (image if time is None else image(T=starts["T"] + time)).asarray(maxworkers=1)

    def plane(index: dict[str, int]) -> np.ndarray:
        return at_time(index.get("T"))[tuple(index.get(letter, slice(None)) for letter in sizes if letter != "T")]

    return series_of_stack(path, sizes, plane, steps, None if times is None else list(times))
