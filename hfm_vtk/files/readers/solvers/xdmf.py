"""XDMF 2 and 3.

VTK's reader misreads meshio's series and finds no array in a FEniCS checkpoint; meshio's refuses structured grids.
"""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from lxml import etree

from ....data.names import ArrayChoice
from ....meshes.blocks import named_blocks
from ....meshes.cells import geometry
from ....meshes.samples import numeric_arrays
from ....meshes.sampling import shallow_copy
from .. import Series, Step, as_damage, damaged
from .xdmf_document import Computed, Document, setting
from .xdmf_grids import add_attribute, structure

_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, etree.XPathError)


class _Grid(NamedTuple):
    name: str
    topology: Any
    geometry: Any
    attributes: list[Any]


_Steps = dict[tuple[Any, int], list[_Grid]]  # By time, and by how often that time came before.


def open_series(path: Path) -> Series:
    with as_damage(path, *_ERRORS):
        document = Document(path)
        domains = document.children(document.root, "Domain")
        steps = _merged([_steps(document, grid) for domain in domains for grid in document.children(domain, "Grid")])
        elements = {part for grids in steps.values() for g in grids for part in (g.topology, g.geometry, *g.attributes)}
        heavy = sorted({file for element in elements for file in document.heavy_files(element)})
    loader = _Loader(document)

    def loading(choice: ArrayChoice | None) -> list[Step]:
        return [
            Step(f"step {k} of {path}" if len(steps) > 1 else str(path), partial(loader.load, grids, choice), time)
            for k, ((time, _), grids) in enumerate(steps.items())
        ]

    return Series(loading(None), [*document.files, *heavy], narrowed=loading)


def _steps(document: Document, grid: Any) -> _Steps:
    times = _times(document, grid)
    members = [_steps(document, member) for member in document.children(grid, "Grid")]
    if setting(grid, "CollectionType") == "temporal":
        found = [(time, grids) for member in members for (time, _), grids in member.items()]
        if len(times) >= len(found):
            found = [(listed if time is None else time, grids) for listed, (time, grids) in zip(times, found)]
        seen: Counter[Any] = Counter()
        steps = {}
        for time, grids in found:
            steps[time, seen[time]] = grids
            seen[time] += 1
        return steps
    if members:
        steps = _merged(members)
    else:
        parts = [document.children(grid, tag) for tag in ("Topology", "Geometry", "Attribute")]
        if not parts[0] or not parts[1]:
            raise damaged(document.path, "a grid has no topology or no geometry")
        steps = {(None, 0): [_Grid(grid.get("Name", ""), parts[0][0], parts[1][0], parts[2])]}
    return {(times[0] if time is None and times else time, repeat): grids for (time, repeat), grids in steps.items()}


def _merged(members: list[_Steps]) -> _Steps:
    """Grids side by side. A mesh that stands outside time is only there to be included."""
    timed = [member for member in members if list(member) != [(None, 0)]]
    steps: _Steps = {}
    for member in timed or members:
        for key, grids in member.items():
            steps.setdefault(key, []).extend(grids)
    return steps


def _times(document: Document, grid: Any) -> list[float]:
    for time in document.children(grid, "Time"):
        values = np.ravel(float(time.get("Value")) if time.get("Value") else document.items(time)[0]).astype(float)
        if setting(time, "TimeType", "Type") == "hyperslab":
            values = values[0] + values[1] * np.arange(min(values[2], len(document.children(grid, "Grid"))))
        return values.tolist()
    return []


class _Loader:
    """Keeps the last step's meshes, which the next step usually names again."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._kept: dict[Any, Any] = {}

    def load(self, grids: list[_Grid], choice: ArrayChoice | None) -> Any:
        """Arrays that the file computes are passed over, unless one is the `choice`."""
        computed: dict[str, tuple[int, Computed]] = {}
        kept, self._kept = self._kept, {}
        parts: list[tuple[str, Any]] = []
        with as_damage(self._document.path, *_ERRORS):
            for grid in grids:
                key = tuple(
                    etree.tostring(part, with_tail=False) + bytes(self._document.file_of(part)) for part in grid[1:3]
                )
                if key not in self._kept:
                    self._kept[key] = kept[key] if key in kept else structure(self._document, *grid[1:3])
                mesh = shallow_copy(self._kept[key])
                for attribute in grid.attributes:
                    try:
                        add_attribute(self._document, attribute, mesh)
                    except Computed as error:
                        is_scalar = setting(attribute, "AttributeType", "Type", default="scalar") == "scalar"
                        computed[attribute.get("Name", "")] = 1 if is_scalar else 3, error
                parts.append((grid.name, mesh))
        if choice and computed:
            stored = {name: array.GetNumberOfComponents() for _, mesh in parts for name, array in numeric_arrays(mesh)}
            name = choice.among({**stored, **{n: own[0] for n, own in computed.items()}}, str(self._document.path))
            if name in computed:
                raise computed[name][1]
        parts = _joined(parts)
        return parts[0][1] if len(parts) == 1 else named_blocks(parts)


def _joined(parts: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """FEniCS writes each function in a collection of its own, on the same mesh."""
    joined: list[tuple[str, Any]] = []
    for name, mesh in parts:
        twin = next((other for _, other in joined if _complements(other, mesh)), None)
        if twin is None:
            joined.append((name, mesh))
        else:
            twin.GetPointData().PassData(mesh.GetPointData())
            twin.GetCellData().PassData(mesh.GetCellData())
    return joined


def _complements(first: Any, second: Any) -> bool:
    if first.bounds != second.bounds or set(first.array_names) & set(second.array_names):
        return False
    arrays = geometry(first), geometry(second)
    return len(arrays[0]) == len(arrays[1]) and all(map(np.array_equal, *arrays))
