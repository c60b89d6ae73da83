"""Walking through the sections of EnSight Gold files, to check that they are whole before VTK reads them.

Both of VTK's readers crash on a cut geometry, and give wrong values for a cut variable without a word.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .. import as_damage

Counts = dict[int, dict[str, int]]  # For each part, its number of nodes and of each kind of element.

_LINE = 80
_WITH_IDS = ("given", "ignore")


class _Binary:
    """Lines of 80 bytes and numbers of 4. Fortran frames each record with its length."""

    def __init__(self, data: np.ndarray, frame: int) -> None:
        self._data, self._frame, self._place, self._type = data, frame, 0, ""

    def more(self) -> bool:
        return self._place < len(self._data)

    def line(self) -> str:
        return self._take(_LINE).tobytes().partition(b"\0")[0].decode("latin-1").strip().lower()

    def integers(self, count: int, rows: int | None = None) -> np.ndarray:
        raw = self._take(4 * count)
        # The first is a part's number, which is small.
        self._type = self._type or ("<i4" if raw.view("<u4")[0] < 2**16 else ">i4")
        return raw.view(self._type).astype(np.int64)

    def skip(self, count: int, rows: int | None = None) -> None:
        self._take(4 * count)

    def _take(self, size: int) -> np.ndarray:
        start = self._place + self._frame
        self._place = start + size + self._frame
        if size < 0 or self._place > len(self._data):
            raise ValueError(f"it claims {self._place:,} bytes and has {len(self._data):,}")
        return self._data[start : start + size]


class _Text:
    """One value a line, or one element."""

    def __init__(self, data: np.ndarray) -> None:
        last = data[-_LINE:].tobytes().rpartition(b"\n")[2].rstrip(b"\r")
        self._is_open = bool(last.strip())  # Whether the last line has no end, and so may be cut.
        if self._is_open and len(last) % 10 and len(last) % 12:  # The widths of integers and of reals.
            raise ValueError("it stops inside a number")
        self._data, self._place = data.tobytes().rstrip() + b"\n", 0
        self._starts = np.append(0, np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord("\n")) + 1)

    def more(self) -> bool:
        return self._place < len(self._starts) - 1

    def line(self) -> str:
        return self._take(1).decode("latin-1").strip().lower()

    def integers(self, count: int, rows: int | None = None) -> np.ndarray:
        return np.array(self._take(count if rows is None else rows).split(), np.int64)

    def skip(self, count: int, rows: int | None = None) -> None:
        text = self._take(count if rows is None else rows)
        if self._is_open and not self.more() and len(text.split()) < count:
            raise ValueError("it stops inside an element")

    def _take(self, rows: int) -> bytes:
        start, self._place = self._place, self._place + rows
        if rows < 0 or self._place >= len(self._starts):
            raise ValueError(f"it claims {self._place:,} lines and has {len(self._starts) - 1:,}")
        return self._data[self._starts[start] : self._starts[self._place]]


def encoding_of(geometry: Path) -> str:
    with geometry.open("rb") as file:
        start = file.read(_LINE).lower()
    return "c" if start.startswith(b"c binary") else "fortran" if b"fortran binary" in start else "text"


@contextmanager
def _walking(path: Path, encoding: str) -> Iterator[_Binary | _Text]:
    with as_damage(path, ValueError, IndexError, OverflowError):
        data = np.memmap(path, np.uint8, "r")
        yield _Text(data) if encoding == "text" else _Binary(data, 4 * (encoding == "fortran"))


def walk_geometry(path: Path, encoding: str) -> Counts:
    counts: Counts = {}
    with _walking(path, encoding) as file:
        header = [file.line() for _ in range(4 if encoding == "text" else 5)]
        node_ids, element_ids = (line.endswith(_WITH_IDS) for line in header[-2:])
        part: dict[str, int] = {}
        while file.more():
            kind, *words = file.line().split()
            if kind == "extents":
                file.skip(6, rows=3)
            elif kind == "part":
                part = counts[int(file.integers(1)[0])] = {}
                file.line()
            elif kind == "block":
                part.update(_block(file, words))
            elif kind in ("ghost_flags", "element_ids", "node_ids"):
                file.skip(part.get("coordinates" if kind == "node_ids" else "block", 0))
            else:
                part[kind] = _section(file, kind, node_ids if kind == "coordinates" else element_ids)
        if not counts:
            raise ValueError("it has no parts")
    return counts


def _section(file: _Binary | _Text, kind: str, with_ids: bool) -> int:
    count = int(file.integers(1)[0])
    for _ in range(bool(count) * (with_ids + 3 * (kind == "coordinates"))):
        file.skip(count)
    if count and kind != "coordinates":
        shape = re.fullmatch(r"(?:g_)?(?:(nsided|nfaced|point)|[a-z]+(\d+))", kind)
        if shape is None:
            raise ValueError(f"{kind[:20]!r} is no kind of element")
        rows = int(file.integers(count).sum()) if shape[1] == "nfaced" else count
        nodes = int(file.integers(rows).sum()) if shape[1] in ("nsided", "nfaced") else rows * int(shape[2] or 1)
        file.skip(nodes, rows)
    return count


def _block(file: _Binary | _Text, words: list[str]) -> dict[str, int]:
    sizes = file.integers(3, rows=1).tolist()
    if "range" in words:
        sizes = (np.diff(file.integers(6, rows=1))[::2] + 1).tolist()
    nodes = math.prod(sizes)
    for count in [3, 3] if "uniform" in words else sizes if "rectilinear" in words else [nodes] * 3:
        file.skip(count)
    if "iblanked" in words:
        file.skip(nodes)
    return {"coordinates": nodes, "block": math.prod(max(size - 1, 1) for size in sizes)}


def walk_variable(path: Path, encoding: str, counts: Counts, components: int, at_nodes: bool) -> int:
    """The number of parts with values. A variable may leave out whole parts, but no section of one."""
    parts = 0
    with _walking(path, encoding) as file:
        file.line()
        due: dict[str, int] = {}
        while file.more():
            kind, *words = file.line().split()
            if kind == "part" and not any(due.values()):
                number = int(file.integers(1)[0])
                parts += 1
                if number not in counts:
                    raise ValueError(f"the geometry has no part {number}, so one of the two is cut off")
                due = {name: count for name, count in counts[number].items() if (name == "coordinates") == at_nodes}
                continue
            kind = "coordinates" if at_nodes and kind == "block" else kind
            if kind not in due:
                raise ValueError("its sections are not the geometry's, so one of the two is cut off")
            count = due.pop(kind)
            if "undef" in words:
                file.skip(1)
            if "partial" in words:
                count = int(file.integers(1)[0])
                file.skip(count)
            for _ in range(components):
                file.skip(count)
        if any(due.values()):
            raise ValueError("it stops inside a part")
    return parts


def check_all_steps(path: Path, steps: int) -> None:
    """For a file that holds many steps, each between two marks."""
    with _walking(path, "c"):
        data = np.memmap(path, np.uint8, "r").data
        begun, ended = (len(re.findall(mark + rb" TIME STEP", data)) for mark in (b"BEGIN", b"END"))
        if ended < max(begun, steps):
            raise ValueError(f"it holds {ended} whole steps of {max(begun, steps)}")
