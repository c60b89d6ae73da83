"""Exodus II: the element blocks, or blocks and side sets chosen by name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from vtkmodules.vtkIOExodus import vtkExodusIIReader

from ....core.errors import InputError
from ....meshes.blocks import matching, named_blocks
from ....meshes.sampling import leaves, shallow_copy
from ...numbering import by_number
from .. import EXODUS_MEMBER, Series, Step, damaged
from ..vtk.common import ends, times_of, watching

_BLOCKS, _SIDES = vtkExodusIIReader.ELEM_BLOCK, vtkExodusIIReader.SIDE_SET


def open_series(path: Path, parts: Sequence[str] = ()) -> Series:
    runs = _runs(path)
    # Only the pieces of one run are kept open, with their meshes.
    readers_of = lru_cache(maxsize=1)(lambda run: [_reader(piece, parts) for piece in runs[run]])

    def load(run: int, step: int) -> Any:
        blocks = [block for piece, reader in zip(runs[run], readers_of(run)) for block in _blocks(reader, piece, step)]
        return blocks[0][1] if len(blocks) == 1 else named_blocks(blocks)

    steps = []
    for run, pieces in enumerate(runs):
        for piece in pieces:
            _check_whole(piece)
        times = [times_of(reader) for reader in readers_of(run)]
        if len(set(times)) > 1:
            raise damaged(pieces[times.index(min(times, key=len))], "its times are not those of the other pieces")
        steps += [Step(f"step {k} of {pieces[0]}", partial(load, run, k), time) for k, time in enumerate(times[0])]
    return Series(steps or [Step(str(path), partial(load, 0, 0))], [piece for pieces in runs for piece in pieces])


def _runs(path: Path) -> list[list[Path]]:
    """A file's family: out.e goes on in out.e-s002 when the mesh changes, and out.e.4.0 is one piece of four."""
    own = EXODUS_MEMBER.fullmatch(path.name)
    runs: dict[str, list[Path]] = {}
    for file in by_number(path.parent.iterdir()):
        other = EXODUS_MEMBER.fullmatch(file.name)
        if own and other and other.group("stem", "count") == own.group("stem", "count"):
            runs.setdefault(other["restart"] or "", []).append(file)
    count = int(own["count"] or 1) if own else 1
    for pieces in runs.values():
        if len(pieces) != count:
            raise InputError(f"{pieces[0]} is one of {count} pieces, and some are missing. Restore them.")
    return sorted(runs.values(), key=lambda pieces: pieces is not runs.get(""))


def _check_whole(path: Path) -> None:
    """NetCDF reads zeros beyond the end of a classic file."""
    signature = ends(path)[0][:4]
    if signature == b"CDF\x05":
        raise InputError(f"{path} is in the CDF-5 format, which cannot be checked. Convert it with nccopy -k nc4.")
    if not signature.startswith(b"CDF"):
        import h5py

        try:
            return h5py.File(path, "r").close()
        except OSError as error:
            raise damaged(path, error) from error
    from scipy.io import netcdf_file

    with path.open("rb") as file:
        try:
            netcdf_file(file, mmap=True).close()
        except ValueError, TypeError, LookupError, OverflowError, MemoryError:
            raise damaged(path, "it is shorter than its header claims") from None


def _reader(path: Path, parts: Sequence[str]) -> Any:
    reader = vtkExodusIIReader()
    with watching(path):
        reader.SetFileName(str(path.absolute()))
        reader.UpdateInformation()
    reader.SetGenerateObjectIdCellArray(False)
    for kind in (vtkExodusIIReader.NODAL, _BLOCKS):
        reader.SetAllArrayStatus(kind, True)
    if parts:
        objects = {
            _name(reader, kind, k): (kind, k)
            for kind in (_BLOCKS, _SIDES)
            for k in range(reader.GetNumberOfObjects(kind))
        }
        wanted = matching(parts, objects, path)
        for name, (kind, index) in objects.items():
            reader.SetObjectStatus(kind, index, name in wanted)
    return reader


def _name(reader: Any, kind: int, index: int) -> str:
    name = reader.GetObjectName(kind, index)
    return (
        f"{'block' if kind == _BLOCKS else 'surface'}_{reader.GetObjectId(kind, index)}"
        if name.startswith("Unnamed")
        else name
    )


def _blocks(reader: Any, path: Path, step: int) -> list[tuple[str, Any]]:
    with watching(path):
        reader.SetTimeStep(step)
        reader.Update()
    return [("", shallow_copy(block)) for block in leaves(reader.GetOutput())]
