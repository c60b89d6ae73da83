"""The folders and files of an OpenFOAM case: which times and fields it has, and whether they are all there."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ....core.errors import InputError
from .. import check_claim, damaged

_MESH_FILES = ("points", "faces", "owner", "neighbour", "boundary")
_COMPONENTS = {b"Scalar": 1, b"Vector": 3, b"SymmTensor": 6, b"Tensor": 9, b"SphericalTensor": 1}
_HEAD_BYTES = 4096
_TIME = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_FIELD_CLASS = re.compile(rb"\bclass\s+vol(\w+)Field\s*;")
_LIST_LENGTH = re.compile(rb"(?:^|>)\s*(\d+)\s*\(", re.M)
_NEIGHBOUR = re.compile(rb"neighbProcNo\s+(\d+)")
# What editors and tutorials leave behind.
_NO_FIELD = re.compile(r".*(~|\.(orig|org|old|bak|BAK|save))|\..*")


class Copy(NamedTuple):
    """A case holds its results whole, or in pieces by processor, or both."""

    roots: list[Path]
    region: str
    times: dict[float, str]  # To the name of the folder.

    def folders(self, time: float) -> list[Path]:
        return [root / self.times[time] / self.region for root in self.roots]

    def mesh_files(self) -> list[Path]:
        folders = [
            root / name / self.region / "polyMesh" for root in self.roots for name in ("constant", *self.times.values())
        ]
        return [file for folder in folders for name in _MESH_FILES if (file := stored(folder / name))]


def regions_of(case: Path) -> list[str]:
    """The names of the meshes; the usual, only one has the empty name."""
    found = {mesh.parent.name for root in (case, case / "processor0") for mesh in root.glob("constant/*/polyMesh")}
    has_default = any((root / "constant/polyMesh").is_dir() for root in (case, case / "processor0"))
    return [""] * has_default + sorted(found)


def copies_of(case: Path, region: str) -> list[Copy]:
    """The copies worth reading, the one with most times first."""
    ranks = {int(found[1]) for item in case.glob("*") if (found := re.fullmatch(r"processor(\d+)", item.name))}
    pieces = [case / f"processor{rank}" for rank in sorted(ranks.union(range(len(ranks))))]
    copies = [
        Copy(roots, region, {time: name for root in roots for time, name in _times(root)})
        for roots in ([case], pieces)
        if any((root / "constant" / region / "polyMesh").is_dir() for root in roots)
    ]
    copies.sort(key=lambda copy: -len(copy.times))
    if not copies or len(copies[0].times) < 2:
        for collated in case.glob("processors[0-9]*"):
            raise InputError(f"{collated} is in OpenFOAM's collated format. Run reconstructPar, then read the case.")
    if not copies:
        raise InputError(f"{case} has no mesh in constant/polyMesh. Restore it, or give the case's own folder.")
    copies = copies[:1] + [copy for copy in copies[1:] if copy.times.keys() - copies[0].times.keys() - {0.0}]
    for copy in copies:
        _check_whole(copy, case)
    return copies


def fields_in(folder: Path, wanted: str | None = None) -> dict[str, int]:
    """The cell fields of a time folder, and their numbers of components. T_0 beside T is an old time level."""
    names = sorted({file.name.removesuffix(".gz") for file in folder.glob("*") if file.is_file()})
    names = [name for name in names if name == wanted or not (name.endswith("_0") and name[:-2] in names)]
    kinds = {name: _FIELD_CLASS.search(head(folder / name)) for name in names if not _NO_FIELD.fullmatch(name)}
    return {name: _COMPONENTS[kind[1]] for name, kind in kinds.items() if kind and kind[1] in _COMPONENTS}


def stored(path: Path) -> Path | None:
    """The file, or else its compressed form."""
    return next((file for file in (path, path.with_name(f"{path.name}.gz")) if file.is_file()), None)


def head(path: Path, size: int = _HEAD_BYTES) -> bytes:
    """The start of a file, compressed or not."""
    file = stored(path)
    if file is None:
        raise InputError(f"{path} is missing. Restore it, or remove that time's folders if the run died there.")
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(file, error) from error


def check_length(path: Path) -> None:
    """VTK takes the memory for a list before it reads one."""
    length, file = _LIST_LENGTH.search(head(path)), stored(path) or path
    check_claim(file, int(length[1]) if length else 0, compressed=file.suffix == ".gz")


def _times(root: Path) -> Iterator[tuple[float, str]]:
    return ((float(item.name), item.name) for item in root.glob("*") if _TIME.fullmatch(item.name) and item.is_dir())


def _check_whole(copy: Copy, case: Path) -> None:
    needed = [root / name for root in copy.roots for name in ("", "constant", *copy.times.values())]
    if copy.roots != [case]:
        # The last processor's folder leaves no gap when it is lost, but its neighbours name it.
        for boundary in (file for file in copy.mesh_files() if file.name.startswith("boundary")):
            needed += [case / f"processor{int(rank)}" for rank in _NEIGHBOUR.findall(head(boundary, -1))]
    for folder in needed:
        if not folder.is_dir():
            raise InputError(f"{folder} is missing from the case. Restore it, or remove that time from all processors.")
    for root in copy.roots:
        for name in _MESH_FILES:
            if not stored(file := root / "constant" / copy.region / "polyMesh" / name):
                raise InputError(f"{file} is missing from the case's mesh. Restore it.")
    for file in copy.mesh_files():
        check_length(file)
