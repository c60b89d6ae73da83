"""One XDMF grid as a VTK data set."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyvista as pv
from vtkmodules.util.numpy_support import numpy_to_vtk

from ....core.errors import InputError
from .. import damaged
from .xdmf_document import Document, dimensions, setting

_Kind = pv.CellType
# XDMF's code in a mixed topology: its names, VTK's type, and the number of nodes unless the file gives it.
_CELLS = {
    1: ("polyvertex", _Kind.POLY_VERTEX, 0),
    2: ("polyline", _Kind.POLY_LINE, 0),
    3: ("polygon", _Kind.POLYGON, 0),
    4: ("triangle", _Kind.TRIANGLE, 3),
    5: ("quadrilateral", _Kind.QUAD, 4),
    6: ("tetrahedron", _Kind.TETRA, 4),
    7: ("pyramid", _Kind.PYRAMID, 5),
    8: ("wedge", _Kind.WEDGE, 6),
    9: ("hexahedron", _Kind.HEXAHEDRON, 8),
    34: ("edge_3", _Kind.QUADRATIC_EDGE, 3),
    35: ("quadrilateral_9 quad_9", _Kind.BIQUADRATIC_QUAD, 9),
    36: ("triangle_6 tri_6", _Kind.QUADRATIC_TRIANGLE, 6),
    37: ("quadrilateral_8 quad_8", _Kind.QUADRATIC_QUAD, 8),
    38: ("tetrahedron_10 tet_10", _Kind.QUADRATIC_TETRA, 10),
    39: ("pyramid_13", _Kind.QUADRATIC_PYRAMID, 13),
    40: ("wedge_15", _Kind.QUADRATIC_WEDGE, 15),
    41: ("wedge_18", _Kind.BIQUADRATIC_QUADRATIC_WEDGE, 18),
    48: ("hexahedron_20 hex_20", _Kind.QUADRATIC_HEXAHEDRON, 20),
    49: ("hexahedron_24 hex_24", _Kind.BIQUADRATIC_QUADRATIC_HEXAHEDRON, 24),
    50: ("hexahedron_27 hex_27", _Kind.TRIQUADRATIC_HEXAHEDRON, 27),
}
_CODES = {name: code for code, (names, _, _) in _CELLS.items() for name in names.split()}


def structure(document: Document, topology: Any, geometry: Any) -> Any:
    """The points and cells, with no arrays."""
    kind, items = setting(topology, "TopologyType", "Type"), document.items(geometry)
    # XDMF lists sizes, origins and spacings with the slowest axis first.
    sizes = [*dimensions(topology)[::-1], 1][:3]
    if kind.endswith("corectmesh"):
        origin, spacing = ([*item.ravel()[::-1], fill][:3] for item, fill in zip(items, (0, 1)))
        return pv.ImageData(dimensions=sizes, origin=origin, spacing=spacing)
    if kind.endswith("rectmesh"):
        return pv.RectilinearGrid(*(item.ravel().astype(float) for item in items))
    width = 2 if setting(geometry, "GeometryType", "Type") == "xy" else 3
    points = items[0].reshape(-1, width) if len(items) == 1 else np.stack([item.ravel() for item in items], axis=1)
    points = np.pad(points.astype(float), ((0, 0), (0, 3 - points.shape[1])))
    if kind.endswith("smesh"):
        mesh = pv.StructuredGrid()
        mesh.points, mesh.dimensions = points, sizes
        return mesh
    mesh = pv.UnstructuredGrid()
    mesh.points = points
    types, offsets, nodes = _cells(document, topology, kind, len(points))
    nodes = nodes - int(topology.get("BaseOffset", 0))
    if nodes.min(initial=0) < 0 or nodes.max(initial=-1) >= len(points):
        raise damaged(document.path, "its cells use points that it does not have")
    mesh.SetCells(numpy_to_vtk(types.astype(np.uint8), deep=True), pv.CellArray.from_arrays(offsets, nodes, deep=True))
    return mesh


def add_attribute(document: Document, attribute: Any, mesh: Any) -> None:
    name, centre = attribute.get("Name", ""), setting(attribute, "Center", default="node")
    if setting(attribute, "ItemType") == "finiteelementfunction":
        centre, values = _at_vertices_or_cells(document, attribute, mesh)
    elif centre in ("node", "cell"):
        [values] = document.items(attribute)
    else:
        return
    data, count = (mesh.GetPointData(), mesh.n_points) if centre == "node" else (mesh.GetCellData(), mesh.n_cells)
    is_scalar = setting(attribute, "AttributeType", "Type") == "scalar" and values.ndim == 1
    if not count or not values.size or values.size % count or (is_scalar and values.size != count):
        raise damaged(document.path, f"{name!r} has {values.size:,} values for {count:,} {centre}s")
    array = numpy_to_vtk(values.reshape(count, -1), deep=True)
    array.SetName(name)
    data.AddArray(array)


def _at_vertices_or_cells(document: Document, attribute: Any, mesh: Any) -> tuple[str, np.ndarray]:
    """A FEniCS checkpoint. Each cell lists its degrees of freedom by component, and those at its vertices first."""
    family, degree = setting(attribute, "ElementFamily"), int(attribute.get("ElementDegree", 1))
    components = {"scalar": 1, "vector": 0}.get(setting(attribute, "AttributeType"), -1)
    numbers, stored = document.items(attribute)[:2]
    cell = mesh.GetCell(0)
    if family not in ("cg", "dg", "p", "dp") or components < 0 or (degree and mesh.celltypes[0] not in (5, 10)):
        raise InputError(
            f"{document.path} is a checkpoint of {family.upper()} elements. Write it with `write` instead."
        )
    values = stored.ravel()[numbers.astype(int).reshape(mesh.n_cells, components or cell.GetCellDimension(), -1)]
    if degree == 0:
        return "cell", values[:, :, 0]
    nodes = mesh.cell_connectivity
    corners = values[:, :, : cell.GetNumberOfPoints()].transpose(1, 0, 2)
    shares = np.bincount(nodes, minlength=mesh.n_points).clip(1)
    return "node", np.stack([np.bincount(nodes, own.ravel(), mesh.n_points) / shares for own in corners], axis=1)


def _cells(document: Document, topology: Any, kind: str, points: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """VTK's types, offsets and nodes."""
    items = document.items(topology)
    stream = items[0].astype(np.int64).ravel() if items else np.arange(points)
    if kind == "mixed":
        return _mixed_cells(stream)
    if kind not in _CODES:
        raise InputError(f"{document.path} has {kind} cells, which are not supported. Save it as .vtu files.")
    _, vtk_type, size = _CELLS[_CODES[kind]]
    counted = math.prod(dimensions(topology)) if dimensions(topology) else len(items[0]) if items else points
    size = size or int(topology.get("NodesPerElement", 0)) or len(stream) // max(counted, 1)
    if len(stream) % size:
        raise damaged(document.path, "its last cell is cut off")
    return np.full(len(stream) // size, vtk_type), np.arange(0, len(stream) + 1, size), stream


def _mixed_cells(stream: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell is its code, then its size if the code leaves that open, then its nodes."""
    numbers, is_node = stream.tolist(), np.ones(len(stream), bool)
    types, sizes, place = [], [0], 0
    while place < len(numbers):
        if numbers[place] not in _CELLS:
            raise ValueError(f"{numbers[place]} is no supported type of cell")
        _, vtk_type, size = _CELLS[numbers[place]]
        first = place + (1 if size else 2)
        is_node[place:first] = False
        sizes.append(size or numbers[place + 1])
        types.append(vtk_type)
        place = first + max(sizes[-1], 0)
    if place != len(numbers) or min(sizes) < 0:
        raise ValueError("its last cell is cut off")
    return np.array(types), np.cumsum(sizes), stream[is_node]
