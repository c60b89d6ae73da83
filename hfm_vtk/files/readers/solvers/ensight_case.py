"""An EnSight Gold .case file: which files each step needs."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....core.errors import InputError
from .. import damaged, existing

_ENTRY = re.compile(r"^[ \t]*([a-z][a-z_ ]*?)[ \t]*:(.*(?:\n\s*[-+.\d].*)*)", re.M)
_VARIABLE = re.compile(r"(scalar|vector|tensor symm|tensor asym) per (node|element)")
_VARIABLES = re.compile(
    r"^\s*VARIABLE\s*$((?s:.*?))(?:^\s*(?:TIME|FILE|MATERIAL|SCRIPTS|BLOCK_CONTINUATION)\s*$|\Z)", re.M
)
_VARIABLE_LINE = re.compile(r"(complex )?(constant|scalar|vector|tensor a?symm?) per [a-z ]+:.*|\s*([-+.\d].*)?")
_COMPONENTS = {"scalar": 1, "vector": 3, "tensor symm": 6, "tensor asym": 9}


class Entry(NamedTuple):
    """The geometry, or a variable."""

    times: np.ndarray
    files: list[Path]  # One a time, or one for all.
    in_file_set: bool  # Whether a file holds many steps.
    components: int = 0
    at_nodes: bool = False

    def file_at(self, time: float | None) -> Path:
        return self.files[0 if time is None or len(self.files) == 1 else np.abs(self.times - time).argmin()]


def _lines(path: Path) -> list[tuple[str, str]]:
    text = re.sub(r"#.*", "", path.read_text("utf-8", "surrogateescape"))
    for line in "".join(_VARIABLES.findall(text)).splitlines():
        # VTK would wait for ever at such a line.
        if not _VARIABLE_LINE.fullmatch(line):
            raise InputError(
                f"{path} has the line {line[:40]!r}, which is cut off, indented or no variable. Correct it."
            )
    return [(" ".join(key.split()), value) for key, value in _ENTRY.findall(text)]


def entries_of(path: Path) -> list[Entry]:
    """The geometry first."""
    lines = _lines(path)
    if "type" in dict(lines) and "gold" not in dict(lines)["type"].lower():
        raise InputError(f"{path} is not an EnSight Gold case. Export it as one.")
    try:
        sets = _sets(lines, path)
        entries = [_entry(dict(lines)["model"], 1, sets, path)]
        for key, value in lines:
            if kind := _VARIABLE.fullmatch(key):
                entry = _entry(value, 2, sets, path)
                entries.append(entry._replace(components=_COMPONENTS[kind[1]], at_nodes=kind[2] == "node"))
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise damaged(path, f"an entry is missing or cut off ({error})") from error
    return entries


def _sets(lines: list[tuple[str, str]], path: Path) -> dict[str, dict[str, list[str]]]:
    """The settings under 'time set 1', 'file set 1' and so on."""
    sets: dict[str, dict[str, list[str]]] = {}
    current: dict[str, list[str]] = {}
    for key, value in lines:
        if key in ("time set", "file set"):
            current = sets[f"{key} {value.split()[0]}"] = {}
        elif key.endswith(" file"):
            current[key.removesuffix(" file")] = existing(path, _words(value)[-1]).read_text().split()
        else:
            current.setdefault(key, []).extend(value.split())
    return sets


def _entry(value: str, names: int, sets: dict[str, dict[str, list[str]]], path: Path) -> Entry:
    """From '[time set] [file set] [description] file', of which `names` are not numbers."""
    words = _words(value)
    pattern, numbers = words[-1], [word for word in words[:-names] if word.isdigit()]
    if not numbers and "*" not in pattern:
        return Entry(np.empty(0), [existing(path, pattern)], False)
    timing = sets[f"time set {numbers[0]}" if numbers else next(iter(sets), "time set 1")]
    times = np.array(timing["time values"], float)
    if len(times) != int(timing["number of steps"][0]):
        raise ValueError(f"{len(times)} time values for {timing['number of steps'][0]} steps")
    if "*" not in pattern:
        return Entry(times, [existing(path, pattern)], len(numbers) > 1)
    if len(numbers) > 1:
        indices = sets[f"file set {numbers[1]}"]["filename index"]
    else:
        start, step = (int(timing.get(f"filename {key}", [1])[0]) for key in ("start number", "increment"))
        indices = timing.get("filename numbers") or [str(start + step * index) for index in range(len(times))]
    stars = re.search(r"\*+", pattern)[0]  # type: ignore[index]
    return Entry(
        times, [existing(path, pattern.replace(stars, f"{int(i):0{len(stars)}}")) for i in indices], len(numbers) > 1
    )


def _words(value: str) -> list[str]:
    """The words of an entry up to its file's name, which may be quoted."""
    line = value.partition("\n")[0].partition("change_coords_only")[0]
    return [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)]
