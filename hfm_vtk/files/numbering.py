"""What the numbers in file names say about a series."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..core.errors import InputError

_INTEGER = re.compile(r"(\d+)")
_DECIMAL = re.compile(r"(\d+(?:\.\d+)?(?:e[-+]\d+)?)")


def by_number(files: Iterable[Path]) -> list[Path]:
    """2 before 10, and t0.25 before t0.5; but run1.2 before run1.10 where the last number is a counter."""
    files = sorted(files, key=lambda file: (_key(file, _INTEGER), file))
    gaps = set(np.diff(_counters(files)))
    counted = (len(files) > 2 and len(gaps) == 1) or len({_key(file, _DECIMAL) for file in files}) < len(files)
    return files if counted else sorted(files, key=lambda file: _key(file, _DECIMAL))


def patterns(files: Iterable[Path]) -> dict[str, list[Path]]:
    """The files by their names with * for each number."""
    found: dict[str, list[Path]] = {}
    for file in files:
        found.setdefault(_DECIMAL.sub("*", file.stem) + file.suffix, []).append(file)
    return found


def check_one_whole_run(files: Sequence[Path]) -> None:
    """Before files are taken to be evenly spaced in time: a second run or a lost file would shift the rest."""
    runs = {pattern: members for pattern, members in patterns(files).items() if len(members) > 1}
    if len(runs) > 1:
        raise InputError(
            f"{files[0].parent} holds more than one run ({', '.join(list(runs)[:6])}), so dt cannot time them. "
            "Give a pattern that matches one, or list the files with their times in a .pvd."
        )
    for members in runs.values():
        gaps = np.diff(_counters(members))
        if len(gaps) and not gaps.all():
            first, second = members[int(np.abs(gaps).argmin()) :][:2]
            raise InputError(
                f"{first} and {second.name} have the same number, so they are of two runs, which dt cannot time. "
                "Give a pattern that matches one, or list the files with their times in a .pvd."
            )
        # Numbers that are irregular throughout are only labels.
        if len(gaps) and 0 < gaps.min() < gaps.max() <= 3 * gaps.min() and (gaps == gaps.min()).mean() >= 0.75:
            before = int(gaps.argmax())
            raise InputError(
                f"A file is missing between {members[before]} and {members[before + 1].name}, so dt would give wrong "
                "times. Restore it, or list the files with their times in a .pvd."
            )


def _key(file: Path, number: re.Pattern[str]) -> tuple[str | float, ...]:
    return tuple(float(piece) if index % 2 else piece for index, piece in enumerate(number.split(str(file).lower())))


def _counters(files: Sequence[Path]) -> list[float]:
    """The one integer that differs from name to name; none if there is no such one."""
    numbers = [[float(digits) for digits in _INTEGER.findall(str(file))] for file in files]
    varying = [column for column in zip(*numbers) if len(set(column)) > 1]
    return list(varying[0]) if len(varying) == 1 else []
