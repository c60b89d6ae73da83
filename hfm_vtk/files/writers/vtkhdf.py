"""VTKHDF: all steps in one file, as an unstructured grid whose geometry is stored once while it stays the same."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from vtkmodules.vtkCommonDataModel import VTK_POLYHEDRON

from ...core.errors import InputError
from ...meshes.sampling import points_of, set_aside_name, with_mark_at_points
from .contents import as_unstructured, cell_lists, cell_types, numeric_arrays
from .format import Format, Steps
from .hdf5 import new_hdf5
from .spool import Record, Spool, spooling, stacked_layout

GEOMETRY = {"points": "Points", "types": "Types", "offsets": "Offsets", "connectivity": "Connectivity"}


class Writer(Format):
    def prepare(self, mesh: Any) -> dict[Any, np.ndarray]:
        grid = as_unstructured(with_mark_at_points(mesh))
        types = cell_types(grid)
        if VTK_POLYHEDRON in types:
            raise InputError(f"{self.path} cannot hold this mesh's polyhedral cells. Write .pvd or .vtu.")
        arrays: dict[Any, np.ndarray] = dict(zip(GEOMETRY, (points_of(grid), types, *cell_lists(grid.GetCells()))))
        for group, attributes in (("PointData", grid.GetPointData()), ("CellData", grid.GetCellData())):
            arrays.update({(group, name): values for name, values in numeric_arrays(attributes).items()})
        return arrays

    def write(self, folder: Path, steps: Steps) -> None:
        with spooling(folder) as spool, new_hdf5(folder / self.path.name, self.signature) as file:
            for time, arrays in steps:
                spool.add(time, arrays)
            root = file.create_group("VTKHDF")
            root.attrs["Type"] = np.bytes_("UnstructuredGrid")
            offsets = {**_write_geometry(root, spool), **_write_arrays(root, spool)}
            if len(spool.times) == 1:
                # The first version has no time steps, and more programs read it.
                root.attrs["Version"] = (1, 0)
                root["FieldData/TimeValue"] = spool.times
                return
            root.attrs["Version"] = (2, 0)
            for name, values in {"Values": spool.times, **offsets}.items():
                root[f"Steps/{name}"] = values
            root["Steps"].attrs["NSteps"] = len(spool.times)


def _write_geometry(root: h5py.Group, spool: Spool) -> dict[str, np.ndarray]:
    """Write each distinct mesh once, and return where each step finds its own."""
    meshes: dict[tuple[Record, ...], int] = {}
    parts = np.array([meshes.setdefault(tuple(step[key] for key in GEOMETRY), len(meshes)) for step in spool.steps])
    columns = dict(zip(GEOMETRY.values(), map(list, zip(*meshes))))
    starts = {name: _stack(root, name, spool, records) for name, records in columns.items()}
    for name, counted in (("Points", "Points"), ("Cells", "Types"), ("ConnectivityIds", "Connectivity")):
        root[f"NumberOf{name}"] = [record.shape[0] for record in columns[counted]]
    return {
        "PartOffsets": parts,
        "NumberOfParts": np.ones_like(parts),
        "PointOffsets": starts["Points"][parts],
        "CellOffsets": starts["Types"][parts, None],
        "ConnectivityIdOffsets": starts["Connectivity"][parts, None],
    }


def _write_arrays(root: h5py.Group, spool: Spool) -> dict[str, np.ndarray]:
    groups = {name: root.create_group(name) for name in ("PointData", "CellData")}
    offsets = {}
    for key, records in spool.shared().items():
        if key not in GEOMETRY:
            group, name = key
            name = set_aside_name(name.replace("/", "_"), groups[group])  # HDF5 takes a slash for a folder.
            offsets[f"{group}Offsets/{name}"] = _stack(groups[group], name, spool, records)
    if "velocity" in groups["PointData"]:
        groups["PointData"].attrs["Vectors"] = np.bytes_("velocity")
        groups["PointData"]["velocity"].attrs["Attribute"] = np.bytes_("Vectors")
    return offsets


def _stack(group: h5py.Group, name: str, spool: Spool, records: list[Record]) -> np.ndarray:
    dataset = group.create_dataset(name, *stacked_layout(records))
    bounds = np.cumsum([0, *(record.shape[0] for record in records)])
    for record, start, stop in zip(records, bounds, bounds[1:]):
        dataset[start:stop] = spool.load(record)
    return bounds[:-1]
