"""One data set as a VTK XML file.

VTK's own writers do not escape names, so one `&` spoils the file, and they store polyhedra in a layout that
meshio and ParaView 5.11 cannot read.
"""

from __future__ import annotations

import zlib
from base64 import b64encode
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from vtkmodules.vtkCommonDataModel import VTK_BEZIER_HEXAHEDRON, VTK_LAGRANGE_HEXAHEDRON, VTK_POLYHEDRON

from ...meshes.sampling import points_of
from .contents import as_unstructured, cell_lists, cell_types, numbers_of

EXTENSIONS = {
    "ImageData": ".vti",
    "RectilinearGrid": ".vtr",
    "StructuredGrid": ".vts",
    "PolyData": ".vtp",
    "UnstructuredGrid": ".vtu",
}
BLOCK_BYTES = 1 << 20


def write_xml(path: Path, root: Element, signature: str = "") -> None:
    indent(root)
    with path.open("wb") as stream:
        stream.write(b'<?xml version="1.0"?>\n')
        if signature:
            stream.write(f"<!-- {signature} -->\n".encode())
        ElementTree(root).write(stream, encoding="utf-8")
        stream.write(b"\n")


def vtk_file(kind: str) -> tuple[Element, Element]:
    """The root of a file of this kind, and the element under it that holds the content."""
    root = Element("VTKFile", type=kind, version="1.0", byte_order="LittleEndian", header_type="UInt64")
    root.set("compressor", "vtkZLibDataCompressor")
    return root, SubElement(root, kind)


def extension_for(dataset: Any) -> str:
    return EXTENSIONS[_kind_of(dataset)]


def write_dataset(path: Path, dataset: Any, time: float, signature: str) -> None:
    kind = _kind_of(dataset)
    if kind == "UnstructuredGrid":
        dataset = as_unstructured(dataset)
    root, body = vtk_file(kind)
    # The input's own time stamps would contradict this one.
    _add_arrays(add_time(body, time), dataset.GetFieldData(), skipped=("TimeValue", "TIME"))
    piece = SubElement(body, "Piece")
    for tag, attributes in (("PointData", dataset.GetPointData()), ("CellData", dataset.GetCellData())):
        _add_arrays(SubElement(piece, tag, _roles(attributes)), attributes)
    if kind == "UnstructuredGrid":
        _add_unstructured(root, piece, dataset)
    elif kind == "PolyData":
        _add_polygonal(piece, dataset)
    else:
        _add_structured(kind, body, piece, dataset)
    write_xml(path, root, signature)


def add_time(parent: Element, time: float) -> Element:
    field_data = SubElement(parent, "FieldData")
    stamp = SubElement(field_data, "DataArray", type="Float64", Name="TimeValue", NumberOfTuples="1", format="ascii")
    stamp.text = repr(time)
    return field_data


def _kind_of(dataset: Any) -> str:
    return next((kind for kind in EXTENSIONS if dataset.IsA(f"vtk{kind}")), "UnstructuredGrid")


def _roles(attributes: Any) -> dict[str, str]:
    """Which arrays are the active scalars, the active vectors and so on."""
    active = {role: attributes.GetAttribute(role) for role in range(attributes.NUM_ATTRIBUTES)}
    return {
        attributes.GetAttributeTypeAsString(role): array.GetName()
        for role, array in active.items()
        if array is not None and array.GetName()
    }


def _add_arrays(parent: Element, attributes: Any, skipped: tuple[str, ...] = ()) -> None:
    for index in range(attributes.GetNumberOfArrays()):
        array = attributes.GetAbstractArray(index)
        if not array.GetName() or array.GetName() in skipped:
            continue
        if array.IsNumeric():
            element = _add_numbers(parent, array.GetName(), numbers_of(array))
        elif array.IsA("vtkStringArray") and parent.tag != "FieldData":
            element = _add_strings(parent, array)
        else:
            continue  # meshio cannot open a file with text in its field data.
        element.set("NumberOfTuples", str(array.GetNumberOfTuples()))
        if array.IsA("vtkIdTypeArray"):
            element.set("IdType", "1")
        for component in range(array.GetNumberOfComponents()):
            if array.GetComponentName(component):
                element.set(f"ComponentName{component}", array.GetComponentName(component))


def _add_numbers(parent: Element, name: str, values: np.ndarray) -> Element:
    kind = {"f": "Float", "i": "Int", "u": "UInt"}[values.dtype.kind]
    element = SubElement(parent, "DataArray", type=f"{kind}{8 * values.itemsize}", Name=name, format="binary")
    if values.ndim > 1:
        element.set("NumberOfComponents", str(values.shape[1]))
    element.text = _encode(values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes())
    return element


def _add_strings(parent: Element, array: Any) -> Element:
    element = SubElement(parent, "Array", type="String", Name=array.GetName(), format="binary")
    element.set("NumberOfComponents", str(array.GetNumberOfComponents()))
    element.text = _encode("".join(f"{array.GetValue(k)}\0" for k in range(array.GetNumberOfValues())).encode())
    return element


def _encode(data: bytes) -> str:
    blocks = [zlib.compress(data[start : start + BLOCK_BYTES], 1) for start in range(0, len(data), BLOCK_BYTES)]
    last = len(data) - BLOCK_BYTES * max(len(blocks) - 1, 0)
    header = np.array([len(blocks), BLOCK_BYTES, last, *map(len, blocks)], "<u8")
    return (b64encode(header.tobytes()) + b64encode(b"".join(blocks))).decode()


def _add_points(piece: Element, dataset: Any) -> None:
    stored = numbers_of(dataset.GetPoints().GetData()) if dataset.GetNumberOfPoints() else points_of(dataset)
    _add_numbers(SubElement(piece, "Points"), "Points", stored)


def _add_cells(piece: Element, tag: str, cells: Any) -> Element:
    offsets, connectivity = cell_lists(cells)
    piece.set(f"NumberOf{tag}", str(len(offsets) - 1))
    element = SubElement(piece, tag)
    _add_numbers(element, "connectivity", connectivity)
    _add_numbers(element, "offsets", offsets[1:])
    return element


def _add_polygonal(piece: Element, dataset: Any) -> None:
    piece.set("NumberOfPoints", str(dataset.GetNumberOfPoints()))
    _add_points(piece, dataset)
    for tag in ("Verts", "Lines", "Strips", "Polys"):
        _add_cells(piece, tag, getattr(dataset, f"Get{tag}")())


def _add_unstructured(root: Element, piece: Element, grid: Any) -> None:
    piece.set("NumberOfPoints", str(grid.GetNumberOfPoints()))
    _add_points(piece, grid)
    cells = _add_cells(piece, "Cells", grid.GetCells())
    types = cell_types(grid)
    _add_numbers(cells, "types", types)
    if np.isin(types, (VTK_LAGRANGE_HEXAHEDRON, VTK_BEZIER_HEXAHEDRON)).any():
        root.set("version", "2.2")  # Readers renumber the nodes of these cells in older files.
    if VTK_POLYHEDRON in types:
        faces, ends = _face_stream(grid, types == VTK_POLYHEDRON)
        _add_numbers(cells, "faces", faces)
        _add_numbers(cells, "faceoffsets", ends)


def _face_stream(grid: Any, is_polyhedron: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each polyhedron its number of faces, then each face's size and points; and where each cell's part ends."""
    face_offsets, face_points = cell_lists(grid.GetPolyhedronFaces())
    cell_offsets, used = cell_lists(grid.GetPolyhedronFaceLocations())
    sizes = np.diff(face_offsets)[used]
    starts = np.concatenate([[0], np.cumsum(sizes)])
    points = face_points[np.repeat(face_offsets[used] - starts[:-1], sizes) + np.arange(starts[-1])]
    faces = np.insert(points, starts[:-1], sizes)
    bounds = starts[cell_offsets] + cell_offsets
    stream = np.insert(faces, bounds[:-1][is_polyhedron], np.diff(cell_offsets)[is_polyhedron])
    return stream, np.where(is_polyhedron, bounds[1:] + np.cumsum(is_polyhedron), -1)


def _add_structured(kind: str, body: Element, piece: Element, dataset: Any) -> None:
    body.set("WholeExtent", _words(dataset.GetExtent()))
    piece.set("Extent", _words(dataset.GetExtent()))
    if kind == "ImageData":
        body.set("Origin", _words(dataset.GetOrigin()))
        body.set("Spacing", _words(dataset.GetSpacing()))
        body.set("Direction", _words(dataset.GetDirectionMatrix().GetData()))
    elif kind == "RectilinearGrid":
        coordinates = SubElement(piece, "Coordinates")
        for axis in "XYZ":
            _add_numbers(coordinates, axis, numbers_of(getattr(dataset, f"Get{axis}Coordinates")()))
    else:
        _add_points(piece, dataset)


def _words(numbers: tuple[float, ...]) -> str:
    return " ".join(map(repr, numbers))
