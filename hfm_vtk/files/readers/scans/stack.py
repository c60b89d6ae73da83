"""A microscope's planes, along axes with the usual letters: T for time, Z for depth, C for channels."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ....core.errors import InputError
from .. import Series, as_damage
from ..images.picture import check_frame_size, series_of_frames


def series_of_stack(
    path: Path,
    sizes: Mapping[str, int],
    plane: Callable[[dict[str, int]], np.ndarray],
    steps: Mapping[str, float],
    times: Sequence[float] | None,
) -> Series:
    """`plane` loads (rows, columns[, channels]) at an index along T, Z and C. `steps` are those along X, Y and Z."""
    sizes = {letter: size for letter, size in sizes.items() if size > 1}
    if sizes.keys() - set("TZCYXS") or not sizes.keys() >= set("YX"):
        found = ", ".join(f"{letter} {size}" for letter, size in sizes.items())
        raise InputError(f"{path} has the axes {found}. Export the X-Y planes of one position, tile or view.")
    check_frame_size(path, *(sizes[letter] for letter in "XYZ" if letter in sizes))
    spacing = spacing_of(steps)
    if "Z" in sizes and not (spacing and steps.get("Z")):
        raise InputError(
            f"{path} holds volumes, but not the size of their voxels. Set it in Fiji, under Image > Properties, "
            "and save as TIFF."
        )

    def picture(**place: int) -> np.ndarray:
        indexes = [{**place, "C": channel} for channel in range(sizes.get("C", 1))]
        with as_damage(path, Exception):  # Each library has errors of its own.
            planes = [plane({letter: k for letter, k in index.items() if letter in sizes}) for index in indexes]
        return np.dstack(planes) if "C" in sizes else planes[0]

    def volume(time: int) -> np.ndarray:
        return np.stack([picture(T=time, Z=depth) for depth in range(sizes["Z"])])

    frames = [partial(volume, k) if "Z" in sizes else partial(picture, T=k) for k in range(sizes.get("T", 1))]
    depths = tuple(steps["Z"] / abs(steps["X"]) * k for k in range(sizes["Z"])) if "Z" in sizes else ()
    colour, stamps = "S" in sizes and "C" not in sizes, times if times and "T" in sizes else None
    return series_of_frames(path, frames, colour, stamps=stamps, spacing=spacing, depths=depths)


def spacing_of(steps: Mapping[str, float]) -> tuple[float, float] | None:
    return (abs(steps["X"]), abs(steps["Y"])) if steps.get("X") and steps.get("Y") else None


def steps_of(coordinates: Mapping[str, np.ndarray]) -> dict[str, float]:
    return {name: float(own[1] - own[0]) for name, own in coordinates.items() if name in "XYZ" and len(own) > 1}
