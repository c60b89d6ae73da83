"""The records of a Tecplot ASCII file. VTK's reader keeps neither their times nor their shared variables."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

CORNERS = {"LINESEG": 2, "TRIANGLE": 3, "QUADRILATERAL": 4, "TETRAHEDRON": 4, "BRICK": 8}
_SMOOTHER = 0.8
_RECORD = re.compile(r"^[ \t]*(ZONE|TITLE|VARIABLES|FILETYPE|TEXT|GEOMETRY|CUSTOMLABELS|\w+AUXDATA)\b", re.I | re.M)
_VALUE = r'"(?:[^"\\]|\\.)*"|\([^)]*\)|\[[^\]]*\]|[^\s,]+'
_SETTING = re.compile(rf"[\s,]*(?:AUXDATA\s+[\w.]+|([A-Z]\w*))\s*=\s*({_VALUE})", re.I)


class Zone(NamedTuple):
    settings: dict[str, str]
    sizes: tuple[int, ...]  # I, J and K of an ordered zone, or else the number of nodes.
    values: list[np.ndarray | None]  # For each variable; None for a passive one.
    at_cells: set[int]
    element: str | None
    cells: np.ndarray | None  # (cells, corners), counted from 0.


def records(text: str) -> Iterator[tuple[str, str]]:
    """Each record's keyword, and what follows it."""
    text = re.sub(r"^[ \t]*#.*$", "", text, flags=re.M) if "#" in text else text
    starts = list(_RECORD.finditer(text))
    for start, end in zip(starts, [*(following.start() for following in starts[1:]), len(text)]):
        yield start[1].upper(), text[start.end() : end]


def variable_names(record: str) -> tuple[list[str], str]:
    """The names, and any numbers that follow them without a zone's header."""
    names, *numbers = re.split(r"\n(?=[ \t]*[-+.\d])", record, maxsplit=1)
    found = re.findall(r'"([^"]*)"|\'([^\']*)\'|([^\s,=]+)', names)
    return ["".join(spellings).strip() for spellings in found], "".join(numbers)


def parse_zone(record: str, variables: int, earlier: list[Zone]) -> Zone:
    """Raises ValueError, KeyError or IndexError if the zone is not what its header says."""
    settings, position = {}, 0
    while match := _SETTING.match(record, position):
        settings[(match[1] or "").upper()], position = match[2].strip('"').upper(), match.end()
    numbers = _numbers(record[position:])
    element = settings.get("ET") or settings.get("ZONETYPE", "ORDERED").removeprefix("FE")
    if element not in (*CORNERS, "ORDERED"):
        raise NotImplementedError(f"FE{element} zones")
    shared = _shared(settings, earlier)
    passive = _indexes(settings.get("PASSIVEVARLIST", ""))
    stored = [index for index in range(variables) if index not in shared and index not in passive]
    at_cells = _indexes(",".join(re.findall(r"(\[[^\]]*\])\s*=\s*CELLCENTERED", settings.get("VARLOCATION", ""))))
    if element == "ORDERED":
        sizes = tuple(int(settings.get(key, 1)) for key in "IJK")
        sizes = sizes if settings.keys() & set("IJK") else (len(numbers) // len(stored), 1, 1)
        cell_count = math.prod(max(size - 1, 1) for size in sizes)
    else:
        sizes = (int(settings.get("NODES") or settings.get("N") or settings["I"]),)
        cell_count = int(settings.get("ELEMENTS") or settings.get("E") or settings["J"])
    lengths = [cell_count if index in at_cells else math.prod(sizes) for index in stored]
    cells = None
    if "CONNECTIVITYSHAREZONE" in settings or "FECONNECT" in settings.get("D", ""):
        cells = earlier[int(settings.get("CONNECTIVITYSHAREZONE", 0)) - 1].cells
    expected = sum(lengths) + (cell_count * CORNERS.get(element, 0) if cells is None else 0)
    if len(numbers) != expected or not min(sizes) > 0:
        raise ValueError(f"it should have {expected:,} numbers, but has {len(numbers):,}")
    data, corners = np.split(numbers, [sum(lengths)])
    if len(corners):
        cells = corners.astype(np.int64).reshape(cell_count, -1) - 1
        if cells.min() < 0 or cells.max() >= sizes[0]:
            raise ValueError("its cells use nodes that it does not have")
    in_blocks = np.split(data, np.cumsum(lengths)[:-1])
    packing = settings.get("DATAPACKING") or settings.get("F")
    first_line = record[position:].replace(",", " ").strip().partition("\n")[0].split()
    if packing is None and not at_cells and len(first_line) == len(stored):
        # Versions differ in their default, and either may put so many values on a line. The wrong one jumbles them.
        by_point = data.reshape(math.prod(sizes), -1).T
        packing = "BLOCK" if _roughness(in_blocks) < _SMOOTHER * _roughness(by_point) else "POINT"
    own = in_blocks if "BLOCK" in (packing or "BLOCK") else data.reshape(math.prod(sizes), -1).T
    values = {**{index: earlier[zone].values[index] for index, zone in shared.items()}, **dict(zip(stored, own))}
    at_cells |= {index for index, zone in shared.items() if index in earlier[zone].at_cells}
    kind = None if element == "ORDERED" else element
    return Zone(settings, sizes, [values.get(index) for index in range(variables)], at_cells, kind, cells)


def _roughness(variables: Any) -> float:
    """Of the values' ranks, so that no variable or mark for missing data outweighs the others."""
    _, ranks = np.unique(np.asarray(variables), return_inverse=True)
    return float(np.abs(np.diff(ranks.reshape(len(variables), -1))).sum())


def _numbers(text: str) -> np.ndarray:
    text = text.translate(str.maketrans(",dD", " ee"))
    words = text.split()
    if "*" not in text:
        return np.array(words, float)
    counts, _, values = np.char.rpartition(words, "*").T  # 3*0.5 is three times 0.5.
    repeats = np.where(counts == "", "1", counts).astype(float)
    if repeats.sum() > 1000 * len(text):
        raise ValueError(f"it claims {repeats.sum():,.0f} numbers")
    return np.repeat(values.astype(float), repeats.astype(int))


def _indexes(text: str) -> set[int]:
    """[1,3-5], counted from 0."""
    spans = [(int(first), int(last or first)) for first, last in re.findall(r"(\d{1,4})(?:\s*-\s*(\d{1,4}))?", text)]
    return {index for first, last in spans for index in range(first - 1, last)}


def _shared(settings: dict[str, str], earlier: list[Zone]) -> dict[int, int]:
    """For each variable that an earlier zone holds, that zone."""
    lists = re.findall(r"(\[[^\]]*\])(?:\s*=\s*(\d+))?", settings.get("VARSHARELIST", ""))
    lists.append((settings.get("D", ""), ""))
    return {index: int(zone or len(earlier)) - 1 for indexes, zone in lists for index in _indexes(indexes)}
