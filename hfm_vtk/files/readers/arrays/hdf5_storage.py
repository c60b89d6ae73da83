"""Whether the values of an HDF5 data set are really there. HDF5 fills in what is not, without a word."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import h5py

from .. import as_damage, check_claim, damaged, existing

HDF5_ERRORS = (OSError, KeyError, RuntimeError)


def check_storage(dataset: Any, path: Path) -> list[Path]:
    """Refuse a data set that claims more than is stored. Gives the other files that hold its values."""
    if not isinstance(dataset, h5py.Dataset):
        raise damaged(path, f"{dataset.name} is no array")
    if dataset.is_virtual:
        names = {source.file_name for source in dataset.virtual_sources()} - {"."}
        files = [existing(path, name) for name in sorted(names)]
        check_claim(max([path, *files], key=lambda file: file.stat().st_size), dataset.size // (len(files) + 1), True)
        return files
    if dataset.chunks is None:
        whole = dataset.id.get_storage_size() >= dataset.nbytes or not dataset.size
    else:
        whole = dataset.id.get_num_chunks() >= math.prod(
            -(-size // step) for size, step in zip(dataset.shape, dataset.chunks)
        )
    if not whole:
        raise damaged(path, f"{dataset.name} claims {dataset.size:,} values, which are not all stored")
    return []


def check_file(path: Path) -> list[Path]:
    """The same for every data set of a file, and of the files that it links to."""
    others: list[Path] = []

    def check_group(group: Any) -> None:
        for name in group:
            link = group.get(name, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                others.append(existing(path, link.filename))
            elif isinstance(link, h5py.HardLink):
                member = group[name]
                if isinstance(member, h5py.Group):
                    check_group(member)
                elif isinstance(member, h5py.Dataset):
                    others.extend(check_storage(member, path))

    with as_damage(path, *HDF5_ERRORS), h5py.File(path, "r") as file:
        check_group(file)
    return [file for other in dict.fromkeys(others) for file in (other, *check_file(other))]
