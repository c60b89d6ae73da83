"""XDMF: a temporal collection in XML, with the numbers in an HDF5 file beside it, each distinct array once."""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import h5py
import numpy as np
import pyvista
from vtkmodules.vtkCommonDataModel import VTK_PIXEL, VTK_VOXEL

from ...core.errors import InputError
from ...meshes.sampling import points_of, with_mark_at_points
from .contents import as_unstructured, cell_lists, cell_types, numeric_arrays
from .format import Format, Steps, existing
from .hdf5 import new_hdf5
from .xml_index import write_xml

# VTK's cell type: XDMF's name, and its code in a mixed topology.
TOPOLOGIES = {
    1: ("Polyvertex", 1),
    2: ("Polyvertex", 1),
    3: ("Polyline", 2),
    4: ("Polyline", 2),
    5: ("Triangle", 4),
    7: ("Polygon", 3),
    8: ("Quadrilateral", 5),
    9: ("Quadrilateral", 5),
    10: ("Tetrahedron", 6),
    11: ("Hexahedron", 9),
    12: ("Hexahedron", 9),
    13: ("Wedge", 8),
    14: ("Pyramid", 7),
    21: ("Edge_3", 34),
    22: ("Triangle_6", 36),
    23: ("Quadrilateral_8", 37),
    24: ("Tetrahedron_10", 38),
    25: ("Hexahedron_20", 48),
    26: ("Wedge_15", 40),
    27: ("Pyramid_13", 39),
    28: ("Quadrilateral_9", 35),
}
LAST_CODE_WITH_A_SIZE = 3
NODE_ORDERS = {VTK_PIXEL: [0, 1, 3, 2], VTK_VOXEL: [0, 1, 3, 2, 4, 5, 7, 6]}
ATTRIBUTE_TYPES = {(): "Scalar", (3,): "Vector", (9,): "Tensor"}


class Writer(Format):
    @property
    def _heavy(self) -> Path:
        # XDMF ends the name of this file at the first colon, and strips spaces from it.
        if ":" in self.path.name or self.path.name[0].isspace():
            raise InputError(f"XDMF cannot refer to {self.path} with a colon or a leading space. Choose another name.")
        return self.path.with_name(f"{self.path.name}.h5")

    def replaced_files(self) -> list[Path]:
        return existing(self.path, self._heavy)

    def prepare(self, mesh: Any) -> Any:
        grid = as_unstructured(with_mark_at_points(mesh))
        for unknown in set(np.unique(cell_types(grid)).tolist()).difference(TOPOLOGIES):
            kind = pyvista.CellType(unknown).name.lower().replace("_", " ")
            raise InputError(f"{self.path} cannot hold this mesh's {kind} cells. Write .pvd or .vtu.")
        return grid

    def write(self, folder: Path, steps: Steps) -> None:
        root = Element("Xdmf", Version="3.0")
        series = SubElement(SubElement(root, "Domain"), "Grid", GridType="Collection", CollectionType="Temporal")
        series.set("Name", "flow")
        with new_hdf5(folder / self._heavy.name, self.signature) as heavy:
            for time, grid in steps:
                element = SubElement(series, "Grid", Name="flow", GridType="Uniform")
                SubElement(element, "Time", Value=repr(time))
                self._add_grid(element, heavy, grid)
        write_xml(folder / self.path.name, root)

    def _add_grid(self, element: Element, heavy: h5py.File, grid: Any) -> None:
        description, cells = _topology(grid)
        self._add_item(SubElement(element, "Topology", description), heavy, cells)
        self._add_item(SubElement(element, "Geometry", GeometryType="XYZ"), heavy, points_of(grid))
        for center, attributes in (("Node", grid.GetPointData()), ("Cell", grid.GetCellData())):
            # Readers make the first vector the active one.
            for name, values in sorted(numeric_arrays(attributes).items(), key=lambda item: item[0] != "velocity"):
                kind = ATTRIBUTE_TYPES.get(values.shape[1:], "Matrix")
                if kind == "Matrix":
                    values = values[:, None, :]  # Readers take the last two axes for its rows and columns.
                attribute = SubElement(element, "Attribute", Name=name, AttributeType=kind, Center=center)
                self._add_item(attribute, heavy, values)

    def _add_item(self, parent: Element, heavy: h5py.File, values: np.ndarray) -> None:
        if values.dtype.kind != "f":
            # The integer types that all readers agree on.
            values = values.astype(np.int32 if np.array_equal(values.astype(np.int32), values) else np.int64)
        key = sha256(f"{values.dtype}{values.shape}".encode() + values.tobytes()).hexdigest()[:24]
        if key not in heavy:
            heavy[key] = values
        item = SubElement(parent, "DataItem", Format="HDF", Dimensions=" ".join(map(str, values.shape)))
        item.set("DataType", "Float" if values.dtype.kind == "f" else "Int")
        item.set("Precision", str(values.itemsize))
        item.text = f"{self._heavy.name}:/{key}"


def _topology(grid: Any) -> tuple[dict[str, str], np.ndarray]:
    types = cell_types(grid)
    offsets, connectivity = cell_lists(grid.GetCells())
    connectivity = connectivity.copy()
    for kind, order in NODE_ORDERS.items():
        starts = offsets[:-1][types == kind, None]
        connectivity[starts + np.arange(len(order))] = connectivity[starts + order]
    sizes = np.diff(offsets)
    kinds, kind_of_cell = np.unique(types, return_inverse=True)
    counted = {"NumberOfElements": str(len(types))}
    if len(kinds) == 1 and np.ptp(sizes) == 0:
        description = {"TopologyType": TOPOLOGIES[kinds[0]][0], "NodesPerElement": str(sizes[0]), **counted}
        return description, connectivity.reshape(len(types), -1)
    codes = np.array([TOPOLOGIES[kind][1] for kind in kinds], np.int64)[kind_of_cell]
    # Each cell starts with its code, and then its size if the code leaves that open.
    is_written = np.column_stack([np.ones(len(codes), bool), codes <= LAST_CODE_WITH_A_SIZE])
    places = np.column_stack([offsets[:-1], offsets[:-1]])[is_written]
    stream = np.insert(connectivity, places, np.column_stack([codes, sizes])[is_written])
    return {"TopologyType": "Mixed", **counted}, stream
