"""Surface meshes from CAD and meshing tools: STL, PLY and OBJ."""

from __future__ import annotations

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from .. import Series, Step, damaged
from .common import ends, run

_READERS = {
    ".stl": ("vtkIOGeometry", "vtkSTLReader"),
    ".obj": ("vtkIOGeometry", "vtkOBJReader"),
    ".ply": ("vtkIOPLY", "vtkPLYReader"),
}
_PLY_BYTES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}


def open_series(path: Path) -> Series:
    try:
        {".stl": _check_stl, ".ply": _check_ply}.get(path.suffix.lower(), lambda _: None)(path)
    except (ValueError, LookupError) as error:
        raise damaged(path, error) from error
    module, name = _READERS[path.suffix.lower()]
    make_reader = getattr(import_module(f"vtkmodules.{module}"), name)
    return Series([Step(str(path), lambda: run(make_reader(), path))], [path])


def _check_stl(path: Path) -> None:
    """VTK ignores the count of a binary file, and reads what is left of a cut one."""
    head, _, size = ends(path)
    claimed = int.from_bytes(head[80:84], "little")
    if b"\0" in head and size < 84 + 50 * claimed:
        raise ValueError(f"it claims {claimed:,} triangles in {size:,} bytes")


def _check_ply(path: Path) -> None:
    """VTK crashes on a cut file."""
    header, body = re.split(rb"end_header *\r?\n?", path.read_bytes(), maxsplit=1)
    elements = [text.splitlines() for text in header.decode("latin-1").split("\nelement ")[1:]]
    needed = 0
    for title, *lines in elements:
        count = int(title.split()[1])
        properties = [
            list(map(_ply_bytes, words[1:-1])) for words in map(str.split, lines) if words[:1] == ["property"]
        ]
        if b"format ascii" in header:
            needed += count
        elif all(len(sizes) == 1 for sizes in properties):
            needed += count * sum(size for [size] in properties)
        else:
            needed = _after_lists(body, needed, count, properties, "big" if b"big_endian" in header else "little")
    if needed > (body.rstrip().count(b"\n") + 1 if b"format ascii" in header else len(body)):
        raise ValueError("it is shorter than its header claims")


def _after_lists(body: bytes, place: int, count: int, properties: list[list[int]], order: Any) -> int:
    for _ in range(count):
        for *counter, size in properties:
            length = int.from_bytes(body[place : place + counter[1]], order) if counter else 1
            place += sum(counter) + length * size
        if place > len(body):
            break
    return place


def _ply_bytes(kind: str) -> int:
    bits = re.search(r"\d+", kind)
    return 0 if kind == "list" else int(bits[0]) // 8 if bits else _PLY_BYTES[kind.removeprefix("u")]
