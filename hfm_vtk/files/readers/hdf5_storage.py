"""Whether the values of an HDF5 data set are really there. HDF5 fills in what is not, without a word."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import h5py

from . import beside, damaged, missing


def check_storage(dataset: Any, path: Path) -> list[Path]:
    """Refuse a data set that claims more than is stored. Gives the other files that hold its values."""
    if not isinstance(dataset, h5py.Dataset):
        raise damaged(path, f"{dataset.name} is no array")
    if dataset.is_virtual:
        names = {source.file_name for source in dataset.virtual_sources()} - {"."}
        files = [beside(path, name) for name in sorted(names)]
        for file in files:
            if not file.is_file():
                raise missing(file, path)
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
