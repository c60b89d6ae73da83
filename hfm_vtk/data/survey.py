"""The one checking pass over a series: what each step holds, and whether a flow can be inferred from it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from ..geometry.frame import Frame
from .layout import thinned
from .store import Coverage, Store


class Extent(NamedTuple):
    """What is remembered of a set of points after it has left memory."""

    bounds: np.ndarray  # (3, 2)
    samples: np.ndarray  # A few of them.
    outline: np.ndarray
    half_thickness: float
    cell_dimension: int


class Record(NamedTuple):
    """What is remembered of a step. Neighbours on the same points share one extent; an empty step has none."""

    time: float | None
    extent: Extent | None = None
    samples: int = 0
    mean: float = 0.0
    variance: float = 0.0
    lowest: float = np.inf
    highest: float = -np.inf


def survey(store: Store, steps: Iterable[int]) -> list[Record]:
    records = []
    previous = extent = None
    for step in steps:
        coverage, values, time = store[step]
        if not len(values):
            records.append(Record(time))
            continue
        alike = previous is not None and coverage.layout is previous.layout and coverage.layout.fixed_extent
        if coverage is not previous and not alike:
            previous, extent = coverage, _extent(coverage)
        mean = float(values.mean(dtype=float))
        deviation = np.subtract(values, mean, dtype=float)
        variance = float(np.einsum("i,i", deviation, deviation)) / len(values)
        records.append(Record(time, extent, len(values), mean, variance, float(values.min()), float(values.max())))
    return records


def _extent(coverage: Coverage) -> Extent:
    layout, kept, points = coverage
    bounds = np.array([[column.min(), column.max()] for column in points.T])
    return Extent(bounds, thinned(points), layout.outline(kept), layout.half_thickness, layout.cell_dimension)


def check_values(records: Sequence[Record], array: str, label: str, steady: bool = False) -> None:
    """Refuse a series whose concentration cannot show any motion."""
    filled = [record for record in records if record.samples]
    if not filled:
        raise InputError(
            f"{array!r} in {label} has no finite value: all are NaN or masked. Check the run that wrote it."
        )
    if len(filled) < 2 and not steady:
        raise InputError(
            f"{label} has only one snapshot with data, which shows no motion. Give at least two, or --steady."
        )
    if min(record.lowest for record in filled) == max(record.highest for record in filled):
        raise InputError(
            f"{array!r} in {label} is constant ({filled[0].lowest:g}), so it shows no motion. "
            "Name an array that varies with array= or --array."
        )


def distinct_extents(records: Sequence[Record]) -> list[Extent]:
    return list({id(record.extent): record.extent for record in records if record.extent is not None}.values())


def find_frame(records: Sequence[Record], label: str) -> Frame:
    """The plane or space that all the steps lie in."""
    extents = distinct_extents(records)
    if not all(np.isfinite(extent.bounds).all() for extent in extents):
        raise InputError(f"{label} has points whose coordinates are NaN or infinite. Remove or correct them.")
    outline = thinned(np.concatenate([extent.outline for extent in extents]))
    try:
        # A single row of cells has an outline, but its samples lie on a line.
        Frame.of(thinned(np.concatenate([extent.samples for extent in extents])))
        frame = Frame.of(outline, max(extent.half_thickness for extent in extents))
    except InputError as error:
        raise InputError(f"{label}: {error}") from error
    if any(0 < extent.cell_dimension < frame.dimension for extent in extents):
        raise InputError(f"The surfaces in {label} do not lie in one plane. Give one flat, fixed slice, or the volume.")
    return frame
