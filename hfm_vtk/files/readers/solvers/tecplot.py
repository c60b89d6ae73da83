"""Tecplot ASCII: zones with one SOLUTIONTIME are the parts of a step."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....data.missing import items_left_out
from ....data.names import time_names
from ....data.rows import arrange_table, axis_names, no_coordinates
from .. import Series, Step, damaged
from ..arrays import table
from ..arrays.named import column_names, series_of
from .tecplot_zones import Zone, parse_zone, records, variable_names

_CELL_TYPES = {"LINESEG": 3, "TRIANGLE": 5, "QUADRILATERAL": 9, "TETRAHEDRON": 10, "BRICK": 12}


def open_series(path: Path) -> Series:
    with table.open_text(path) as text:
        head = text.read(100_000)
    if not re.search(r"^\s*VARIABLES\s*=", head, re.I | re.M):
        return table.open_series(path)
    found, zones = _contents(path)
    names = column_names().of_table(found, len(found), str(path))
    if not any("SOLUTIONTIME" in zone.settings for zone in zones) and _has_time_variable(names, zones):
        return series_of(path, lambda: arrange_table(_as_table(names, _contents(path)[1]), str(path)))
    steps = _steps(zones, names, str(path))

    def load(members: list[int]) -> Any:
        # One file of many keeps nothing in memory.
        own = kept or _contents(path)[1]
        return _as_step([own[index] for index in members], names, str(path))

    kept = zones if len(steps) > 1 else None
    labels = [f"zone {members[0] + 1} of {path}" if kept else str(path) for _, members in steps]
    used = {index for _, members in steps for index in members}
    fixed = items_left_out([f"zone {index + 1}" for index in range(len(zones)) if index not in used], "fixed in time")
    loads = [Step(label, partial(load, members), time) for label, (time, members) in zip(labels, steps)]
    return Series(loads, [path], left_out=fixed)


def _contents(path: Path) -> tuple[list[str], list[Zone]]:
    names: list[str] = []
    zones: list[Zone] = []
    with table.open_text(path) as text:
        for keyword, record in records(text.read()):
            if keyword == "VARIABLES":
                found, record = variable_names(record)
                if names and found != names:
                    raise InputError(f"The variables of {path} change part-way. Save each part in a file of its own.")
                names = found
            if keyword == "ZONE" or (keyword == "VARIABLES" and record):
                try:
                    zones.append(parse_zone(record, len(names), zones))
                except NotImplementedError as error:
                    raise InputError(f"{path} has {error}, which are not supported. Export it as VTK.") from error
                except (ValueError, LookupError, ZeroDivisionError) as error:
                    raise damaged(f"Zone {len(zones) + 1} of {path}", error) from error
    if not zones:
        raise damaged(path, "it has no zone")
    return names, zones


def _has_time_variable(names: list[str], zones: list[Zone]) -> bool:
    """In this format a bare T is a temperature."""
    plain_rows = not any(zone.at_cells or any(values is None for values in zone.values) for zone in zones)
    return plain_rows and bool(set(time_names(names)) - {"T"})


def _as_table(names: list[str], zones: Sequence[Zone]) -> dict[str, np.ndarray]:
    columns = zip(names, zip(*(zone.values for zone in zones)))
    return {name: np.concatenate(parts) for name, parts in columns if name and all(p is not None for p in parts)}


def _steps(zones: list[Zone], names: list[str], label: str) -> list[tuple[float | None, list[int]]]:
    """Each step's time and zones. Within one time, or without times, a zone that comes again starts another step."""
    steps: list[tuple[float | None, list[int]]] = []
    latest: dict[float | None, list[int]] = {}
    # Strand 0 is static whatever time it states, unless no other zone has one.
    in_strands = any("SOLUTIONTIME" in zone.settings and zone.settings.get("STRANDID") != "0" for zone in zones)
    for index, zone in enumerate(zones):
        if in_strands and zone.settings.get("STRANDID") == "0":
            continue
        try:
            time = float(zone.settings["SOLUTIONTIME"].replace("D", "E")) if "SOLUTIONTIME" in zone.settings else None
        except ValueError as error:
            raise damaged(label, error) from error
        points = _points(zone, names, label)
        if time not in latest or np.array_equal(points, _points(zones[latest[time][0]], names, label)):
            latest[time] = []
            steps.append((time, latest[time]))
        latest[time].append(index)
    # Beside zones with times, those without are walls and other fixed geometry.
    return [step for step in steps if step[0] is not None] or steps


def _points(zone: Zone, names: list[str], label: str) -> np.ndarray:
    axes = axis_names(names, label)
    if axes.count(None) > 1:
        raise no_coordinates(names, label)
    if any(name and names.index(name) in zone.at_cells for name in axes):
        raise damaged(label, "its coordinates are not at the nodes")
    columns = [None if name is None else zone.values[names.index(name)] for name in axes]
    return np.column_stack([np.zeros(np.prod(zone.sizes)) if column is None else column for column in columns])


def _as_step(zones: list[Zone], names: list[str], label: str) -> Any:
    import pyvista as pv

    meshes = []
    for zone in zones:
        points = _points(zone, names, label)
        if zone.element is not None:
            mesh: Any = pv.UnstructuredGrid({_CELL_TYPES[zone.element]: zone.cells}, points)
        elif sum(size > 1 for size in zone.sizes) > 1 or zone.at_cells:
            mesh = pv.StructuredGrid()
            mesh.points, mesh.dimensions = points, zone.sizes
        else:
            mesh = pv.PolyData(points)  # Scattered points, not a line through them.
        for index, (name, values) in enumerate(zip(names, zone.values)):
            if name and name not in axis_names(names, label) and values is not None:
                (mesh.cell_data if index in zone.at_cells else mesh.point_data)[name] = np.ascontiguousarray(values)
        meshes.append(mesh)
    return meshes[0] if len(meshes) == 1 else pv.MultiBlock(meshes)
