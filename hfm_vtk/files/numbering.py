"""What the numbers in file names say about a series."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..core.errors import InputError

_MINUS = "\u2212"  # Stands for the dashes that are signs.
_INTEGER = re.compile(rf"({_MINUS}?\d+)")
_DECIMAL = re.compile(rf"({_MINUS}?\d+(?:\.\d+)?(?:e[-+]\d+)?)")
_SIGN = re.compile(r"(?<![^-_ =(/\\])-(?=\d)")
_DASH = re.compile(r"-(?=\d[^-/\\]*$)")
_EXTENSION = re.compile(r"(\.ome)?\.[a-z]\w*$", re.I)
_TIME_OF_DAY = re.compile(r"(?<!\d)[0-2]\d[-_:.h][0-5]\d[-_:.m][0-5]\d(?!\d)")
_OTHER_AXIS = re.compile(r"(?<![a-z])(pos(ition)?|ch(annel)?|cam(era)?|view|xy|z|plane|slice)[-_ ]?$|[/\\]c$|^c$")
_TIME = re.compile(
    r"(?<![a-z])t(?:ime)?(?:[ _]?=[ _]?|[ _]?(?=-?\d+\.\d))(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)s?(?![a-z\d.])"
)
_SECOND_PART = re.compile(r"(.*?)(?:[-_ (@.]+(?:x|file|part)?[-_ ]?|(?<!\d))0*[12]\)?", re.I)
_ONE_RUN = "Give a pattern that matches one, or list the files with their times in a .pvd."


def by_number(files: Iterable[Path]) -> list[Path]:
    """-1 before 2 before 10, and t0.25 before t0.5; but run1.2 before run1.10 where the last number is a counter."""
    names = _spelled(files)
    whole, decimal = ({f: (_pieces(n, number), f.suffix) for f, n in names.items()} for number in (_INTEGER, _DECIMAL))
    files = sorted(names, key=lambda file: (whole[file], file))
    counters = _varying([names[file] for file in files], _INTEGER)
    is_even = len(files) > 2 and len(counters) == 1 and len(set(np.diff(counters[0][1]))) == 1
    return files if is_even or len(set(decimal.values())) < len(files) else sorted(files, key=decimal.__getitem__)


def patterns(files: Iterable[Path]) -> dict[str, list[Path]]:
    """The files by their names with * for each number."""
    found: dict[str, list[Path]] = {}
    for file, name in _spelled(files).items():
        extension = _EXTENSION.search(file.name)
        found.setdefault(_DECIMAL.sub("*", Path(name).name) + (extension[0] if extension else ""), []).append(file)
    return found


def recordings(files: Iterable[Path]) -> list[list[Path]]:
    """The files of each pattern, with a first one that lacks its number, as take.tif before take_1.tif."""
    runs = list(patterns(files).values())
    lone = {_EXTENSION.sub("", str(run[0])): run for run in runs if len(run) == 1}
    for run in runs:
        second = _SECOND_PART.fullmatch(_EXTENSION.sub("", str(run[0]))) if run else None
        if second and (first := lone.get(second[1])):
            run.insert(0, first.pop())
    return [run for run in runs if run]


def times_in_names(files: Sequence[Path]) -> dict[Path, float]:
    """From names such as t=2 or t0.25, or folders such as OpenFOAM's 0.25; none unless each file has its own.

    A bare whole number may only count the steps.
    """
    found = [_TIME.search(_EXTENSION.sub("", file.name).lower()) for file in files]
    texts = [match[1] for match in found if match]
    folders = [file.parent.name for file in files]
    if not all(found) and all(map(_DECIMAL.fullmatch, folders)):
        are_times = not all(map(str.isdecimal, folders)) or "postProcessing" in files[0].absolute().parts
        texts = folders if are_times else []
    times = list(map(float, texts))
    return dict(zip(files, times)) if len(set(times)) == len(files) > 1 else {}


def check_one_run(files: Sequence[Path], are_stacks: bool = False) -> None:
    """Before files are taken to follow each other in time. They may show channels or places side by side."""
    runs = _runs(files)
    if len(runs) > 1:
        raise InputError(f"{files[0].parent} holds more than one run ({', '.join(list(runs)[:6])}). {_ONE_RUN}")
    for members in runs.values():
        names = list(_spelled(members).values())
        counters = _varying(names, _DECIMAL)
        # Where every number comes again, none counts the files alone.
        is_table = len(counters) > 1 and all(len(set(numbers)) < len(names) for _, numbers in counters)
        is_table = is_table and not _TIME_OF_DAY.search(members[0].name)
        if is_table or (are_stacks and any(_OTHER_AXIS.search(before) for before, _ in counters)):
            raise InputError(
                f"{members[0]} to {members[-1].name} may follow each other, but their numbers suggest more than one "
                "run, channel, position or plane. Give a pattern that matches one, or each frame's time as times=."
            )
        seen: dict[tuple[str | float, ...], Path] = {}
        for file, name in zip(members, names):
            first = seen.setdefault(_pieces(name, _INTEGER), file)
            if first != file:
                raise InputError(f"{first} and {file.name} have the same number, so they are of two runs. {_ONE_RUN}")


def check_none_lost(files: Sequence[Path], are_frames: bool = False) -> None:
    """Before files are taken to be evenly spaced in time: a lost one would shift the rest."""
    for members in _runs(files).values():
        names = list(_spelled(members).values())
        counters = _varying(names, _INTEGER)
        counters = counters if len(counters) == 1 else _varying(names, _DECIMAL)
        steps = [np.diff(numbers) for _, numbers in counters if (np.diff(numbers) > 0).all()]
        if not steps or _TIME_OF_DAY.search(members[0].name):
            continue
        gaps = np.round(steps[0] / steps[0].min(), 3)
        regular = (gaps == 1).mean()
        # Numbers that are irregular throughout are only labels, unless a camera counted them.
        is_counter = regular >= 0.75 or (regular > 0.5 and gaps.max() <= 3) or (are_frames and steps[0].min() == 1)
        if is_counter and gaps.max() >= 1.5:
            before = int(gaps.argmax())
            raise InputError(
                f"A file is missing between {members[before]} and {members[before + 1].name}, so dt would give wrong "
                "times. Restore it, or give the files' times: in a .pvd, or as times=."
            )


def _runs(files: Sequence[Path]) -> dict[str, list[Path]]:
    return {pattern: members for pattern, members in patterns(files).items() if len(members) > 1}


def _spelled(files: Iterable[Path]) -> dict[Path, str]:
    """The paths without extensions, and with minus signs told from dashes.

    A dash is a sign after another separator, as in shot_-01, or where it ends at 0, as in shot-01, shot00, shot01.
    """
    names = {file: _SIGN.sub(_MINUS, _EXTENSION.sub("", str(file))) for file in files}
    dashed = {file: signed for file, name in names.items() if (signed := _DASH.sub(_MINUS, name)) != name}
    if dashed and len(dashed) < len(names):
        known = {_pieces(name, _DECIMAL) for file, name in names.items() if file not in dashed}
        at_zero = {file: _pieces(re.sub(rf"{_MINUS}[\d.]+", "0", name), _DECIMAL) for file, name in dashed.items()}
        if not any(_pieces(dashed[file], _DECIMAL) in known for file in dashed):
            names.update({file: dashed[file] for file in dashed if at_zero[file] in known})
    return names


def _pieces(name: str, number: re.Pattern[str]) -> tuple[str | float, ...]:
    pieces = number.split(name.lower())
    return tuple(float(piece.replace(_MINUS, "-")) if index % 2 else piece for index, piece in enumerate(pieces))


def _varying(names: Sequence[str], number: re.Pattern[str]) -> list[tuple[str, list[float]]]:
    """The numbers that differ from name to name, each with the text before it."""
    columns = list(zip(*(_pieces(name, number) for name in names)))
    pairs = zip(columns[::2], columns[1::2])
    return [(str(texts[0]), list(map(float, numbers))) for texts, numbers in pairs if len(set(numbers)) > 1]
