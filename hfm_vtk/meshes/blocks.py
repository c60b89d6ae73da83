"""Choosing blocks of a composite data set by name."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from vtkmodules.vtkCommonDataModel import vtkCompositeDataSet, vtkMultiBlockDataSet

from ..core.errors import InputError
from ..data.names import listed
from .sampling import leaves


def matching(wanted: Sequence[str], names: Collection[str], label: object) -> list[str]:
    """The names that were asked for, perhaps with wildcards or in another letter case."""
    found = []
    for pattern in wanted:
        matches = [pattern] if pattern in names else [n for n in names if fnmatchcase(n.lower(), pattern.lower())]
        if not matches:
            offer = f"Choose from {listed(names)}." if names else "It has no named parts, so leave out the colon."
            raise InputError(f"{label} has no part {pattern!r}. {offer}")
        found += matches
    return list(dict.fromkeys(found))


def pick_blocks(mesh: Any, wanted: Sequence[str], label: object) -> Any:
    """The data sets under the wanted names: the data set itself where there is only one."""
    named = list(_named_blocks(mesh))
    names = matching(wanted, dict.fromkeys(name for name, _ in named), label)
    parts = {id(part): (name, part) for name, block in named if name in names for part in leaves(block)}
    if len(parts) == 1:
        [(_, picked)] = parts.values()
    else:
        picked = named_blocks(list(parts.values()))
    picked.GetFieldData().PassData(mesh.GetFieldData())
    return picked


def named_blocks(parts: Sequence[tuple[str, Any]]) -> vtkMultiBlockDataSet:
    blocks = vtkMultiBlockDataSet()
    for index, (name, part) in enumerate(parts):
        blocks.SetBlock(index, part)
        if name:
            blocks.GetMetaData(index).Set(vtkCompositeDataSet.NAME(), name)
    return blocks


def name_at(composite: Any, index: int) -> str:
    return (composite.HasMetaData(index) and composite.GetMetaData(index).Get(vtkCompositeDataSet.NAME())) or ""


def _named_blocks(mesh: Any) -> Iterator[tuple[str, Any]]:
    for index in range(mesh.GetNumberOfBlocks() if mesh.IsA("vtkMultiBlockDataSet") else 0):
        block = mesh.GetBlock(index)
        if block is not None:
            if name_at(mesh, index):
                yield name_at(mesh, index).strip(), block
            yield from _named_blocks(block)
