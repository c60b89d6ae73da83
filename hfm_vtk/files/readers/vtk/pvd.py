"""ParaView's .pvd: files by time and part."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ....core.errors import InputError
from ....meshes.blocks import named_blocks
from .. import Series, Step, beside, damaged, open_file


class _Entry(NamedTuple):
    time: float | None
    part: tuple[str, str]
    file: Path
    name: str


def open_series(path: Path) -> Series:
    groups = _by_step(_entries(path))
    _check_last_step(groups, path)
    steps, sources = [], [path]
    for group in groups:
        members = [open_file(entry.file, named_by=path) for entry in group]
        sources += [source for member in members for source in member.sources]
        if any(len(member.steps) != 1 for member in members):
            raise InputError(f"{path} names a file that is a series itself. Give that file instead.")
        parts = [member.steps[0] for member in members]
        time = group[0].time
        if len(parts) == 1:
            steps.append(parts[0] if time is None else parts[0]._replace(time=time))
        else:
            steps.append(Step(f"{path} at time {time}", partial(_load_parts, group, parts), time))
    return Series(steps, sources)


def _load_parts(group: list[_Entry], parts: list[Step]) -> Any:
    return named_blocks([(entry.name, part.load()) for entry, part in zip(group, parts)])


def _entries(path: Path) -> list[_Entry]:
    try:
        return [
            _Entry(
                float(element.attrib["timestep"]) if element.get("timestep") else None,
                (element.get("group", ""), element.get("part", "")),
                beside(path, element.attrib["file"]),
                element.get("name", ""),
            )
            for element in ElementTree.fromstring(path.read_bytes().lstrip()).iter("DataSet")
        ]
    except KeyError:
        raise damaged(path, "an entry names no file") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise damaged(path, error) from error


def _by_step(entries: list[_Entry]) -> list[list[_Entry]]:
    """Entries of one time are the parts of a step, but a part that comes more often than usual is a restart."""
    counts = Counter((entry.time, entry.part) for entry in entries)
    usual: dict[tuple[str, str], int] = {}
    if len({entry.time for entry in entries}) > 1:
        for (_, part), count in counts.items():
            usual[part] = min(count, usual.get(part, count))
    seen: Counter[tuple[float | None, tuple[str, str]]] = Counter()
    groups: dict[tuple[float | None, int], list[_Entry]] = {}
    for entry in entries:
        repeat = seen[entry.time, entry.part] // usual.get(entry.part, 1)
        groups.setdefault((entry.time, repeat), []).append(entry)
        seen[entry.time, entry.part] += 1
    return list(groups.values())


def _check_last_step(groups: list[list[_Entry]], path: Path) -> None:
    """A run that dies while writing leaves a last step with too few parts."""
    earlier = {len(group) for group in groups[:-1]}
    if len(earlier) == 1 and len(groups[-1]) < min(earlier):
        raise InputError(
            f"{path} is incomplete: time {groups[-1][0].time} has {len(groups[-1])} parts, and the others have "
            f"{min(earlier)}. Add the missing entries, or remove that step."
        )
