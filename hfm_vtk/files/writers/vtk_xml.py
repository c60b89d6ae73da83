"""One data set as a VTK XML file, by VTK's own writers, in a form that meshio and ParaView 5.11 read too."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import VTK_BEZIER_HEXAHEDRON, VTK_LAGRANGE_HEXAHEDRON, VTK_POLYHEDRON

from .contents import as_unstructured, cell_lists, cell_types

EXTENSIONS = {
    "ImageData": ".vti",
    "RectilinearGrid": ".vtr",
    "StructuredGrid": ".vts",
    "PolyData": ".vtp",
    "UnstructuredGrid": ".vtu",
}
_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


def extension_for(dataset: Any) -> str:
    return EXTENSIONS[_kind_of(dataset)]


def write_dataset(path: Path, dataset: Any, time: float, signature: str) -> None:
    kind = _kind_of(dataset)
    dataset = _prepared(as_unstructured(dataset) if kind == "UnstructuredGrid" else dataset, time)
    types = cell_types(dataset) if kind == "UnstructuredGrid" else np.empty(0)
    text = _with_face_stream(dataset, types == VTK_POLYHEDRON) if VTK_POLYHEDRON in types else _as_text(dataset)
    # meshio refuses versions above 1.0, but readers renumber the nodes of these cells below 2.2.
    version = "2.2" if np.isin(types, (VTK_LAGRANGE_HEXAHEDRON, VTK_BEZIER_HEXAHEDRON)).any() else "1.0"
    start = text.index("<VTKFile")
    end = text.index(">", start) + 1
    # Python writes the file, which leaves room for the signature and tells why a write failed.
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write(f'<?xml version="1.0"?>\n<!-- {signature} -->\n')
        stream.write(re.sub(r'version="[\d.]+"', f'version="{version}"', text[start:end]))
        stream.write(text[end:])


def _kind_of(dataset: Any) -> str:
    return next((kind for kind in EXTENSIONS if dataset.IsA(f"vtk{kind}")), "UnstructuredGrid")


def _as_text(dataset: Any) -> str:
    writer = getattr(vtkIOXML, f"vtkXML{_kind_of(dataset)}Writer")()
    writer.SetInputData(dataset)
    writer.WriteToOutputStringOn()
    writer.SetDataModeToBinary()
    writer.SetHeaderTypeToUInt64()
    writer.SetCompressionLevel(1)
    writer.SetWriteTimeValue(False)  # It would be the time at which the input was read.
    if not writer.Write():
        raise RuntimeError(f"VTK cannot write this {dataset.GetClassName()}")
    # These hold ranges, and VTK cannot read an infinite one back.
    return re.sub(r"(?s)<InformationKey .*?</InformationKey>", "", writer.GetOutputString())


def _prepared(dataset: Any, time: float) -> Any:
    """A copy with its time and the arrays to write. VTK does not escape names, so one `&` would spoil the file."""
    copy = dataset.NewInstance()
    copy.CopyStructure(dataset)
    if copy.IsA("vtkRectilinearGrid"):
        for axis in "XYZ":
            getattr(copy, f"Set{axis}Coordinates")(_named(getattr(dataset, f"Get{axis}Coordinates")(), axis))
    elif copy.IsA("vtkPointSet") and copy.GetNumberOfPoints():
        copy.SetPoints(vtkPoints(data=_named(dataset.GetPoints().GetData(), "Points")))
    for source, target in (dataset.GetPointData(), copy.GetPointData()), (dataset.GetCellData(), copy.GetCellData()):
        for array in _arrays(source):
            if array.IsNumeric() or array.IsA("vtkStringArray"):
                index = target.AddArray(_named(array, array.GetName()))
                for role in range(source.NUM_ATTRIBUTES):
                    if source.GetAbstractAttribute(role) is array:
                        target.SetActiveAttribute(index, role)
    copy.GetFieldData().AddArray(_named(numpy_to_vtk(np.array([time], float)), "TimeValue"))
    for array in _arrays(dataset.GetFieldData()):
        # meshio cannot open a file with text here, and the input's own time stamps would contradict this one.
        if array.IsNumeric() and array.GetName() not in ("TimeValue", "TIME"):
            copy.GetFieldData().AddArray(_named(array, array.GetName()))
    return copy


def _arrays(attributes: Any) -> list[Any]:
    arrays = map(attributes.GetAbstractArray, range(attributes.GetNumberOfArrays()))
    return [array for array in arrays if array.GetName()]


def _named(array: Any, name: str) -> Any:
    """A copy with its name and those of its components escaped. Bits become bytes, which meshio knows."""
    copy = vtkUnsignedCharArray() if array.IsA("vtkBitArray") else array.CreateArray(array.GetDataType())
    copy.DeepCopy(array)
    copy.SetName(escape(name, _ENTITIES))
    for component in range(array.GetNumberOfComponents()):
        if array.GetComponentName(component):
            copy.SetComponentName(component, escape(array.GetComponentName(component), _ENTITIES))
    return copy


def _with_face_stream(grid: Any, is_polyhedron: np.ndarray) -> str:
    """VTK writes polyhedra only in a layout that older readers lack. So theirs goes in as field data, and is moved."""
    for name, values in zip(("faces", "faceoffsets"), _face_stream(grid, is_polyhedron)):
        grid.GetFieldData().AddArray(_named(numpy_to_vtk(values), f"hfm-vtk {name}"))
    root = ElementTree.fromstring(_as_text(grid))
    fields, cells = next(root.iter("FieldData")), next(root.iter("Cells"))
    cells[:] = [array for array in cells if array.get("Name") in ("connectivity", "offsets", "types")]
    for array in fields[-2:]:
        fields.remove(array)
        array.set("Name", array.attrib["Name"].removeprefix("hfm-vtk "))
        cells.append(array)
    return ElementTree.tostring(root, "unicode")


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
