"""The rule for missing values, whatever their format: each becomes NaN, and is counted with its reason."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

NO_VALUE = "NaN, infinite, masked or fill values"
_VALID = re.compile(r"(is)?[ _]?valid(ity)?([ _]?(flag|mask))?|vtkvalidpointmask|iblank")
_INVALID = re.compile(r"(is)?[ _]?(invalid|masked|blanked)([ _]?flag)?")
_HUGE = 0.999e30  # Basilisk, EnSight, NetCDF and others mark a gap with 1e30 or more.
_USUAL_MARKS = (-999, -999.9, -999.99, -9999, -9999.9, -99999, -999999, -1e10, 1e10, -1e20, 1e20)
_APART = 10  # times the size of any other value, for such a mark to be no measurement


def with_nan(values: Any) -> np.ndarray:
    """A plain array, with NaN where a masked array, or a list of them, was masked."""
    values = np.ma.asanyarray(values) if isinstance(values, (list, tuple)) else values
    if not np.ma.is_masked(values):
        return np.asarray(values)
    return blanked(np.ma.getdata(values), np.ma.getmask(values))


def blanked(values: np.ndarray, where: Any) -> np.ndarray:
    """A copy with NaN, or for times NaT, at these places."""
    is_time = values.dtype.kind in "mM"
    values = values.astype(values.dtype if is_time else np.result_type(values, np.float32))
    values[where] = "NaT" if is_time else np.nan
    return values


def unpacked(stored: np.ndarray, attributes: Mapping[str, Any]) -> np.ndarray:
    """By the CF conventions: fill values and the valid range are those of the stored numbers, before any scaling."""

    def numbers(*names: str) -> list[Any]:
        found = [np.ravel(attributes[name]) for name in names if name in attributes]
        return [number for own in found if own.dtype.kind in "fiu" for number in own]

    marks = numbers("_FillValue", "missing_value", "fill_value", "nodata")
    tests = [(np.equal, mark) for mark in marks]
    tests += [(np.less, low) for low in numbers("valid_range")[:1] + numbers("valid_min")]
    tests += [(np.greater, high) for high in numbers("valid_range")[1:] + numbers("valid_max")]
    # A mark in double precision would match no value in single.
    as_stored = stored.dtype.type if stored.dtype.kind == "f" else np.asarray
    missing = np.any([test(stored, as_stored(limit)) for test, limit in tests], axis=0)
    values = blanked(stored, missing) if missing.any() else stored
    scale, offset = numbers("scale_factor") or [1], numbers("add_offset") or [0]
    return values if (scale, offset) == ([1], [0]) else values * float(scale[0]) + float(offset[0])


def is_flag(name: str) -> bool:
    """Whether an array says which samples are valid. A bare `mask` does not say which way round."""
    return bool(_VALID.fullmatch(name.lower()) or _INVALID.fullmatch(name.lower()))


def flagged(name: str, flags: np.ndarray) -> np.ndarray:
    """Where such an array turns samples down."""
    return np.asarray(flags != 0 if _INVALID.fullmatch(name.lower()) else ~(np.abs(flags, dtype=float) > 0))


def flag_reason(names: Iterable[str]) -> str:
    return "marked invalid by " + " or ".join(map(repr, names))


def no_data_marks(values: np.ndarray) -> np.ndarray | None:
    """Where a number stands for a gap although the file does not say so; None if nowhere."""
    if values.dtype.kind not in "fi" or not values.size:
        return None
    ends = [float(end.reduce(values, axis=None)) for end in (np.fmin, np.fmax)]
    if max(map(abs, ends)) >= _HUGE:
        marks = np.isfinite(values) & (np.abs(values, dtype=float) >= _HUGE)
        if 0 < len(np.unique(np.abs(values[marks]))) <= 2:  # Data in odd units would vary.
            return np.asarray(marks)
    for end in ends:
        if abs(end) < _HUGE and np.float32(end) in np.array(_USUAL_MARKS, np.float32):
            marks = values == end
            if not (np.abs(values[~marks]) * float(_APART) > abs(end)).any():
                return np.asarray(marks)
    return None


def samples_left_out(dropped: Iterable[Mapping[str, int]], kept: int) -> list[str]:
    """A phrase for each reason, from the counts of each step."""
    counts: Counter[str] = Counter()
    for own in dropped:
        counts.update(own)
    total = kept + sum(counts.values())
    return [f"{100 * count / total:.3g}% of the samples ({why})" for why, count in counts.most_common() if count]


def unnamed(phrase: str) -> str:
    """A phrase of `items_left_out` with a count in place of its names."""
    names, _, why = phrase.rpartition(" (")
    if " of the samples (" in phrase:
        return phrase
    more = re.search(r" and ([\d,]+) more$", names)
    count = 3 + int(more[1].replace(",", "")) if more else names.count(", ") + 1
    return phrase if re.match(r"\d+ files? with ", names) else f"{count:,} of the files or steps ({why}"


def items_left_out(names: Sequence[str], why: str) -> list[str]:
    """A phrase for some files or steps, or none if there are none."""
    more = f" and {len(names) - 3:,} more" if len(names) > 4 else ""
    return [f"{', '.join(names[:3] if more else names)}{more} ({why})"] if names else []
