"""ParaView's collection: an index, and a folder with each step in the XML format of its own mesh type."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from ...core.errors import InputError
from ...meshes.sampling import leaves
from .format import Format, Steps, existing, step_files, step_name
from .vtk_xml import extension_for, write_dataset
from .xml_index import add_time, vtk_file, write_xml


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
        files = {}
        for step, (time, mesh) in enumerate(steps):
            files[time] = self._write_mesh(pieces / step_name(self.path.stem, step), mesh, time)
        if len({file.suffix for file in files.values()}) > 1:
            # ParaView follows a change of mesh type only inside a multiblock.
            files = {time: self._as_multiblock(file, time) for time, file in files.items()}
        root, collection = vtk_file("Collection")
        for time, file in files.items():
            SubElement(collection, "DataSet", timestep=repr(time), part="0", file=f"{pieces.name}/{file.name}")
        write_xml(folder / self.path.name, root)

    def _write_mesh(self, stem: Path, mesh: Any, time: float) -> Path:
        if mesh.IsA("vtkDataSet"):
            file = Path(f"{stem}{extension_for(mesh)}")
            write_dataset(file, mesh, time, self.signature)
            return file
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
                    element.set("file", self._write_mesh(Path(f"{stem}-{next(numbers)}"), block, time).name)

        file = Path(f"{stem}.vtm")
        with self._multiblock(file, time) as blocks:
            add_blocks(blocks, mesh)
        return file

    def _as_multiblock(self, file: Path, time: float) -> Path:
        if file.suffix != ".vtm":
            with self._multiblock(file.with_suffix(".vtm"), time) as blocks:
                SubElement(blocks, "DataSet", index="0", file=file.name)
        return file.with_suffix(".vtm")

    @contextmanager
    def _multiblock(self, file: Path, time: float) -> Iterator[Element]:
        root, blocks = vtk_file("vtkMultiBlockDataSet")
        yield blocks
        add_time(root, time)
        write_xml(file, root, self.signature)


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
