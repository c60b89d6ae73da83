"""The field files of Nek5000 and nekRS, and the .nek5000 file that lists them.

VTK's reader takes every file to hold a velocity, and ends the process at one that it cannot open.
"""

from __future__ import annotations

import math
import re
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyvista as pv

from ....core.errors import InputError
from .. import Series, Step, as_damage, damaged, existing

_HEADER_BYTES, _BYTE_ORDER_MARK = 132, 6.54321
_NAMES = {"X": "X", "U": "velocity", "P": "pressure", "T": "temperature"}
_CORNERS = [(0, 0, 0), (0, 0, 1), (0, 1, 1), (0, 1, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0)]  # as (z, y, x)
_SAME_NODE = 1e-6  # of the mesh's size. Elements work out their shared nodes each for itself.


class _Header(NamedTuple):
    word: int  # bytes in a number
    nodes: tuple[int, ...]  # of an element, along z, y and x
    elements: int  # in this file
    time: float
    pieces: int
    fields: dict[str, int]  # with their components, in the file's order


def open_series(path: Path) -> Series:
    if path.suffix.lower() != ".nek5000":
        return Series([_step(path)], [path])
    with as_damage(path, KeyError, ValueError, TypeError):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        entries = {key.lower(): value for key, value in re.findall(r"(\w+):\s*(\S+)", text)}
        first, template = int(entries["firsttimestep"]), entries["filetemplate"]
        pieces = (0,) * (template.count("%") - 1)
        files = [existing(path, template % (*pieces, first + k)) for k in range(int(entries["numtimesteps"]))]
    steps, meshed = [], None
    for file in files:
        meshed = file if "X" in _header(file).fields else meshed
        steps.append(_step(file, meshed))
    return Series(steps, [path, *files])


def _step(file: Path, meshed: Path | None = None) -> Step:
    header = _header(file)
    if header.pieces > 1:
        raise InputError(f"{file} is one of {header.pieces} pieces of a Nek5000 step. Write each step as one file.")
    return Step(str(file), partial(_load, file, file if "X" in header.fields else meshed), header.time)


def _header(file: Path) -> _Header:
    with as_damage(file, ValueError), file.open("rb") as stream:
        mark, word, nx, ny, nz, elements, _, time, _, _, rest = stream.read(_HEADER_BYTES).decode().split(None, 10)
        tags = re.match(r"(\d+)\s*([XUPT]*)(?:S(\d\d))?", rest)
        if mark != "#std" or tags is None or word not in ("4", "8"):
            raise ValueError("it does not begin as a Nek5000 field file does")
        fields = {_NAMES[tag]: (3 if int(nz) > 1 else 2) if tag in "XU" else 1 for tag in tags[2]}
        fields |= {f"s{k + 1}": 1 for k in range(int(tags[3] or 0))}
        header = _Header(int(word), (int(nz), int(ny), int(nx)), int(elements), float(time), int(tags[1]), fields)
    per_element = 4 + header.word * math.prod(header.nodes) * sum(fields.values())
    if file.stat().st_size < _HEADER_BYTES + 4 + header.elements * per_element:
        raise damaged(file, "it is shorter than its header claims")
    return header


def _fields(file: Path) -> dict[str, np.ndarray]:
    """Each as (nodes, components), in the order of the elements' numbers, which a restart on other ranks changes."""
    header, fields = _header(file), {}
    with file.open("rb") as stream:
        stream.seek(_HEADER_BYTES)
        ending = "<" if np.isclose(np.fromfile(stream, "<f4", 1)[0], _BYTE_ORDER_MARK) else ">"
        order = np.argsort(np.fromfile(stream, f"{ending}i4", header.elements), kind="stable")
        for name, components in header.fields.items():
            shape = (header.elements, components, math.prod(header.nodes))
            values = np.fromfile(stream, f"{ending}f{header.word}", math.prod(shape)).reshape(shape)
            fields[name] = values[order].transpose(0, 2, 1).reshape(-1, components).astype(f"f{header.word}")
    return fields


@lru_cache(maxsize=1)
def _mesh(file: Path, version: int) -> tuple[Any, np.ndarray, int]:
    """Linear cells between the nodes, which of the nodes are its points, and how many nodes there are."""
    from scipy.spatial import KDTree

    nodes, places = _header(file).nodes, _fields(file)["X"].astype(float)
    if not np.isfinite(places).all():
        raise damaged(file, "its coordinates are not all finite")
    first, near = np.arange(len(places)), _SAME_NODE * np.ptp(places, axis=0).max()
    pairs = KDTree(places).query_pairs(near, output_type="ndarray")
    np.minimum.at(first, pairs[:, 1], pairs[:, 0])
    kept, numbers = np.unique(first, return_inverse=True)
    numbers, (nz, ny, nx), is_flat = numbers.reshape(-1, *nodes), np.maximum(np.array(nodes) - 1, 1), nodes[0] == 1
    corners = [numbers[:, k : k + nz, j : j + ny, i : i + nx].ravel() for k, j, i in _CORNERS[: 4 if is_flat else 8]]
    cells = {pv.CellType.QUAD if is_flat else pv.CellType.HEXAHEDRON: np.column_stack(corners)}
    return pv.UnstructuredGrid(cells, np.pad(places[kept], ((0, 0), (0, is_flat * 1)))), kept, len(places)


def _load(file: Path, meshed: Path | None) -> Any:
    if meshed is None:
        earlier = sorted((own for own in file.parent.iterdir() if own.stem == file.stem and own < file), reverse=True)
        meshed = next((own for own in earlier if own.suffix[2:].isdigit() and "X" in _header(own).fields), None)
    if meshed is None:
        raise InputError(f"{file} has no mesh, nor has an earlier Nek5000 file. Restore the run's first field file.")
    mesh, kept, count = _mesh(meshed.resolve(), meshed.stat().st_mtime_ns)
    mesh = mesh.copy(deep=False)
    for name, values in _fields(file).items():
        if len(values) != count:
            raise InputError(f"{file} does not fit the mesh in {meshed}. Give the files of one run.")
        if name != "X":
            mesh.point_data[name] = values[kept].squeeze()
    return mesh
