"""ParaView's collection: an index, and a folder with each step in the XML format of its own mesh type."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from ...core.errors import InputError
from ...meshes.sampling import leaves
from .format import Format, Steps, existing, step_files, step_name
from .vtk_xml import add_time, extension_for, vtk_file, write_dataset, write_xml


class Writer(Format):
    @property
    def _pieces(self) -> Path:
        return self.path.with_name(f"{self.path.stem}_steps")

    def replaced_files(self) -> list[Path]:
        if existing(self._pieces) and not self._pieces.is_dir():
            raise InputError(f"{self.path} needs a folder {self._pieces}, but that is a file. Choose another name.")
        return existing(self.path) + step_files(self._pieces, self.path.stem, r"(-\d+)?\.vt[imprsu]")

    def prepare(self, mesh: Any) -> Any:
        return mesh

    def write(self, folder: Path, steps: Steps) -> None:
        pieces = folder / self._pieces.name
        pieces.mkdir()
        root, collection = vtk_file("Collection")
        for step, (time, mesh) in enumerate(steps):
            name = _write_step(pieces, step_name(self.path.stem, step), mesh, time, self.signature)
            SubElement(collection, "DataSet", timestep=repr(time), part="0", file=f"{pieces.name}/{name}")
        write_xml(folder / self.path.name, root)


def _write_step(folder: Path, stem: str, mesh: Any, time: float, signature: str) -> str:
    if mesh.IsA("vtkDataSet"):
        name = stem + extension_for(mesh)
        write_dataset(folder / name, mesh, time, signature)
        return name
    numbers = count()

    def add_blocks(parent: Element, composite: Any) -> None:
        for index, (label, block) in enumerate(_children(composite)):
            is_nested = block is not None and block.IsA("vtkCompositeDataSet")
            element = SubElement(parent, "Block" if is_nested else "DataSet", index=str(index))
            if label:
                element.set("name", label)
            if is_nested:
                add_blocks(element, block)
            elif block is not None and block.IsA("vtkDataSet") and block.GetNumberOfPoints():
                element.set("file", _write_step(folder, f"{stem}-{next(numbers)}", block, time, signature))

    root, blocks = vtk_file("vtkMultiBlockDataSet")
    add_blocks(blocks, mesh)
    add_time(root, time)
    write_xml(folder / f"{stem}.vtm", root, signature)
    return f"{stem}.vtm"


def _children(composite: Any) -> Iterator[tuple[str | None, Any]]:
    """The name and content of each block one level down, empty ones too."""
    if not composite.IsA("vtkDataObjectTree"):
        yield from ((None, leaf) for leaf in leaves(composite))
        return
    position = composite.NewTreeIterator()
    position.VisitOnlyLeavesOff()
    position.TraverseSubTreeOff()
    position.SkipEmptyNodesOff()
    position.InitTraversal()
    while not position.IsDoneWithTraversal():
        label = position.GetCurrentMetaData().Get(composite.NAME()) if position.HasCurrentMetaData() else None
        yield label, position.GetCurrentDataObject()
        position.GoToNextItem()
