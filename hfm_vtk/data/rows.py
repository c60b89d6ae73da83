"""Steps from a table: one row a sample, in any order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from ..core.errors import InputError
from .cloud import Arrangement, Cloud, Column
from .layout import Layout
from .names import COORDINATES, USUAL_NAMES, axis_of, is_counter, listed, plain, time_names
from .times import as_time, by_time_in_name


def axis_names(names: Iterable[str], label: str) -> list[str | None]:
    """Which names are x, y and z. A bare letter goes before other spellings, and lower case before upper."""
    found = []
    for axis in COORDINATES:
        spelled = [name for name in names if axis_of(name) == axis]
        best = [name for name in spelled if name == axis] or [name for name in spelled if plain(name) == axis]
        if len(best or spelled) > 1:
            raise InputError(
                f"{axis} in {label} could be any of {listed(best or spelled)}. Choose with columns= or --columns."
            )
        found.append(next(iter(best or spelled), None))
    return found


def no_coordinates(names: Iterable[str], label: str) -> InputError:
    return InputError(
        f"{label} has no coordinates among {listed(names)}. "
        "Name them with columns= or --columns, as in x=NAME,y=NAME,time=NAME."
    )


def arrange_table(table: Mapping[str, np.ndarray], label: str) -> Arrangement:
    """From columns of one length. Without a time, a count of frames divides the rows, or they are one step."""
    axes = axis_names(table, label)
    if axes.count(None) > 1:
        raise no_coordinates(table, label)
    points = np.column_stack(np.broadcast_arrays(*(0.0 if name is None else table[name] for name in axes)))
    fields = {name: values for name, values in table.items() if axis_of(name) is None}
    if at_times := by_time_in_name(list(fields), label):
        return _column_for_each_time(points, fields, at_times, label)
    time = next((name for name in time_names(fields) if name != "T" or _capital_t_is_time(fields, points)), None)
    key = time or next(filter(is_counter, fields), None)
    stored = np.zeros(len(points)) if key is None else fields.pop(key)
    times, cloud = arrange_rows(points, stored, {name: values[:, None] for name, values in fields.items()}, label)
    if time is not None:
        return Arrangement(times, cloud)
    if len(set(np.diff(np.unique(stored)))) > 1:
        raise InputError(
            f"{key!r} in {label} does not count evenly, so dt would give wrong times. Restore the missing rows, "
            f"or if it is the time, say so with --columns time={key}."
        )
    return Arrangement([None] * len(times), cloud)


def _column_for_each_time(
    points: np.ndarray, fields: Mapping[str, np.ndarray], at_times: Mapping[float, Mapping[str, str]], label: str
) -> Arrangement:
    timed = {full for names in at_times.values() for full in names.values()}
    always = {name: name for name in fields if name not in timed}
    steps = [{name: fields[full][:, None] for name, full in {**always, **own}.items()} for own in at_times.values()]
    return Arrangement(
        list(at_times), lambda step: arrange_rows(points, np.zeros(len(points)), steps[step], label).cloud(0)
    )


def _capital_t_is_time(fields: Mapping[str, np.ndarray], points: np.ndarray) -> bool:
    """Many rows share a time; and beside it stands a concentration, or the same points come again."""
    others = [name for name in fields if name != "T"]
    if not others or len(np.unique(fields["T"])) > len(points) / 3:
        return False
    return any(plain(name) in USUAL_NAMES for name in others) or len(np.unique(points, axis=0)) <= len(points) / 2


def arrange_rows(points: np.ndarray, stored: np.ndarray, columns: Mapping[str, np.ndarray], label: str) -> Arrangement:
    """From the rows' points (R, 3), times (R,) and values (R, components)."""
    if not np.isfinite(stored).all():
        raise InputError(f"Row {np.isfinite(stored).argmin() + 1} of {label} has no time. Remove or correct it.")
    order = np.argsort(stored, kind="stable")
    times, starts = np.unique(stored[order], return_index=True)
    rows_at = np.split(order, starts[1:])

    def values(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return column[rows, 0] if column.shape[1] == 1 else column[rows]

    def cloud(step: int) -> Cloud:
        rows = _without_repeats(
            rows_at[step], points, columns, label if len(times) == 1 else f"{label} at {times[step]}"
        )
        return Cloud(
            Layout(points.take(rows, axis=0)),
            {n: Column(c.shape[1], partial(values, c, rows)) for n, c in columns.items()},
        )

    return Arrangement([as_time(time) for time in times], cloud)


def _without_repeats(rows: np.ndarray, points: np.ndarray, columns: Mapping[str, np.ndarray], label: str) -> np.ndarray:
    """The rows in their own order, without second copies of a point."""
    # Sorting one number a point is many times faster, and mostly shows that there are no copies.
    x, y, z = points.take(rows, axis=0).T
    if np.diff(np.sort(x + np.pi * y + np.e * z)).all():
        return rows
    ordered = rows[np.lexsort((x, y, z))]
    repeat = (points[ordered[1:]] == points[ordered[:-1]]).all(axis=1)
    if not repeat.any():
        return rows
    copies, originals = ordered[1:][repeat], ordered[:-1][repeat]
    differ = any(not np.array_equal(c[copies], c[originals], equal_nan=True) for c in columns.values())
    # A seam repeats some points. Where all of them come twice, these are two snapshots.
    if differ and len(np.union1d(copies, originals)) == len(rows):
        raise InputError(
            f"{label} has two different snapshots at the same time. Remove or retime one, "
            "or name the column of the time or of z with columns= or --columns."
        )
    return np.setdiff1d(rows, copies)
