"""A TIFF that has several planes at each time."""

from __future__ import annotations

import glob
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .. import Series, damaged
from ..images.tiff_stamps import stamps_of
from .stack import series_of_stack


def holds_volumes(path: Path, axes: str, steps: dict[str, float]) -> bool:
    """ImageJ calls the frames of any plain stack slices. So Z alone is depth only with a step, in one file of many."""
    if axes.replace("C", "") != "Z":
        return "Z" in axes
    others = path.parent.glob(re.sub(r"\d+", "[0-9]*", glob.escape(path.name)))
    return "Z" in steps and "T" not in steps and len(list(islice(others, 2))) > 1


def series_of_volumes(path: Path, tiff: Any, axes: str, planes: list[Any], steps: dict[str, float]) -> Series:
    """`planes` load the pages, which run along `axes`."""
    if None in planes:
        raise damaged(path, f"it holds {len(planes) - planes.count(None)} of its {len(planes)} planes")
    stack = tiff.series[0]
    sizes = dict(zip(stack.axes, stack.shape))
    pages = np.arange(len(planes)).reshape([sizes[letter] for letter in axes])
    numbers = list(range(sizes.get("T", 1)))
    times = stamps_of(tiff, stack, numbers) or ([k * steps["T"] for k in numbers] if "T" in steps else None)
    return series_of_stack(path, sizes, lambda index: planes[pages[tuple(map(index.get, axes))]](), steps, times)
