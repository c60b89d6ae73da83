"""OpenFOAM cases: the internal cells, or patches chosen by name. VTK's reader compiles and runs nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkIOGeometry import vtkOpenFOAMReader
from vtkmodules.vtkIOParallel import vtkPOpenFOAMReader

from ....core.errors import InputError
from ....data.names import ArrayChoice, listed
from ....meshes.blocks import matching, named_blocks
from ....meshes.sampling import leaves, shallow_copy
from .. import Series, Step, damaged
from ..vtk.common import times_of, watching
from .foam_files import Copy, check_length, copies_of, fields_in, head, regions_of, stored
from .foam_start import has_directives, internal_values

_INTERNAL = "internalMesh"


def open_series(path: Path, parts: Sequence[str] = ()) -> Series:
    """`path` is the case's folder or a stub in it. `parts` name patches or groups, and perhaps a region."""
    case = path if path.is_dir() else path.parent
    region, parts = _region(case, parts)
    readers = [_Reader(case, copy, parts) for copy in copies_of(case, region)]
    reader_at = dict(sorted({time: each for each in readers[::-1] for time in each.copy.times}.items()))
    # Meshing leaves time folders with no fields.
    reader_at = {time: each for time, each in reader_at.items() if any(_files(each.copy.folders(time)))}
    sources = [path] * path.is_file() + [file for each in readers for file in each.copy.mesh_files()]
    sources += [file for time, each in reader_at.items() for file in _files(each.copy.folders(time))]
    if not reader_at:
        return Series([Step(str(case), partial(readers[0].load, None, []))], sources)
    # A patch is wanted for its shape, unless the concentration is read from it.
    steps = _steps(reader_at, [] if parts and list(parts) != [_INTERNAL] else None)
    return Series(steps, sources, narrowed=partial(_narrowed, reader_at))


def _files(folders: Sequence[Path]) -> list[Path]:
    return [file for folder in folders for file in folder.glob("*") if file.is_file()]


def _region(case: Path, parts: Sequence[str]) -> tuple[str, list[str]]:
    regions = regions_of(case) or [""]
    named = [part for part in parts if part in regions]
    if len(named) > 1 or (not named and regions[0] and len(regions) > 1):
        raise InputError(
            f"{case} has the regions {listed(filter(None, regions))}. Name one, as in {case}:{regions[-1]}."
        )
    return (named or regions)[0], [part for part in parts if part not in named]


def _steps(reader_at: dict[float, _Reader], fields: list[str] | None) -> list[Step]:
    return [
        Step(str(reader.copy.folders(time)[0]), partial(reader.load, time, fields), time)
        for time, reader in reader_at.items()
    ]


def _narrowed(reader_at: dict[float, _Reader], choice: ArrayChoice) -> list[Step]:
    """The concentration alone, from the time when it first appears: dye is often added to a developed flow."""
    folders = {time: reader.copy.folders(time)[0] for time, reader in reader_at.items()}
    fields = {name: count for folder in folders.values() for name, count in fields_in(folder, choice.wanted).items()}
    name = choice.among(fields, str(next(iter(reader_at.values())).case))
    start = min(time for time, folder in folders.items() if stored(folder / name))
    return _steps({time: reader for time, reader in reader_at.items() if time >= start}, [name])


class _Reader:
    """One copy of a case. It keeps the mesh from step to step."""

    def __init__(self, case: Path, copy: Copy, parts: Sequence[str]) -> None:
        self.case, self.copy, self._parts = case, copy, parts

    @cached_property
    def _vtk(self) -> Any:
        if self.copy.roots == [self.case]:
            reader = vtkOpenFOAMReader()
        else:
            reader = vtkPOpenFOAMReader()
            reader.SetCaseType(vtkPOpenFOAMReader.DECOMPOSED_CASE)
        header = head(self.copy.mesh_files()[0])
        reader.SetUse64BitLabels(b"label=64" in header)
        reader.SetUse64BitFloats(b"scalar=32" not in header)
        reader.CreateCellToPointOff()
        reader.IgnoreRestartFilesOff()  # It would hide every name that ends in _0.
        with watching(self.case):
            reader.SetFileName(str(self.case.absolute() / "case.foam"))  # Only its folder counts, so none is written.
            reader.UpdateInformation()
        reader.DisableAllLagrangianArrays()
        reader.DisableAllPointArrays()
        return reader

    @cached_property
    def _patches(self) -> dict[str, str]:
        """The chosen parts' plain names, and VTK's names for them. A patch wins over a group of its name."""
        prefix = f"/{self.copy.region}/" if self.copy.region else ""
        names = [self._vtk.GetPatchArrayName(index) for index in range(self._vtk.GetNumberOfPatchArrays())]
        own = {
            name.rpartition("/")[2]: name for name in names if name.startswith(prefix) and (prefix or name[0] != "/")
        }
        return {name: own[name] for name in matching(self._parts or [_INTERNAL], own, self.case)}

    def load(self, time: float | None, fields: list[str] | None) -> Any:
        """The mesh with these fields, or with all that can be had."""
        folders = [] if time is None else self.copy.folders(time)
        names = list(fields_in(folders[0])) if fields is None else fields
        for file in (folder / name for folder in folders for name in names):
            check_length(file)
        # Solvers and decomposePar expand all directives as they write.
        is_start = len(folders) == 1 and time == min(self.copy.times) and list(self._patches) == [_INTERNAL]
        by_hand = [name for name in names if is_start and has_directives(folders[0] / name)]
        mesh = self._read(time, [name for name in names if name not in by_hand], [*folders, self.case][0])
        parts = [shallow_copy(part) for part in leaves(mesh) if part.GetNumberOfCells()]
        if not parts:
            raise InputError(f"{listed(self._patches)} in {self.case} has no cells or faces. Name another part.")
        for name in by_hand:
            _add_start(folders[0] / name, parts[0], is_needed=fields is not None)
        for name in set(names).difference(by_hand):
            if not all(part.GetCellData().HasArray(name) for part in parts):
                raise damaged(folders[0] / name, "VTK finds no values in it")
        return parts[0] if len(parts) == 1 else named_blocks([("", part) for part in parts])

    def _read(self, time: float | None, fields: list[str], folder: Path) -> Any:
        reader, patches = self._vtk, self._patches
        for index in range(reader.GetNumberOfPatchArrays()):
            name = reader.GetPatchArrayName(index)
            reader.SetPatchArrayStatus(name, name in patches.values())
        reader.DisableAllCellArrays()
        for name in fields:
            reader.SetCellArrayStatus(name, True)
        if time is not None and time not in times_of(reader):
            raise damaged(folder, "VTK does not find this time")
        with watching(self.case):
            reader.UpdateTimeStep(time or 0.0)
        return reader.GetOutputDataObject(0)


def _add_start(path: Path, mesh: Any, is_needed: bool) -> None:
    values, count = internal_values(path, fields_in(path.parent, path.name)[path.name]), mesh.GetNumberOfCells()
    if values is None:
        if is_needed:
            raise InputError(f"{path} computes its values by code, which is never run. Rename its folder to skip it.")
        return
    if len(values) not in (1, count):
        raise damaged(path, f"it has {len(values):,} values for {count:,} cells")
    array = numpy_to_vtk(values.repeat(count // len(values), axis=0).astype("f4"), deep=True)
    array.SetName(path.name)
    mesh.GetCellData().AddArray(array)
