"""The XML files that name other files: collections, multiblocks and XDMF."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent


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
    return root, SubElement(root, kind)


def add_time(parent: Element, time: float) -> None:
    field_data = SubElement(parent, "FieldData")
    stamp = SubElement(field_data, "DataArray", type="Float64", Name="TimeValue", NumberOfTuples="1", format="ascii")
    stamp.text = repr(time)
