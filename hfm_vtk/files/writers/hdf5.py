"""Starting an HDF5 file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py


@contextmanager
def new_hdf5(path: Path, signature: str = "") -> Iterator[h5py.File]:
    # Through a Python file: HDF5's own driver reports a full disk late, in many lines, and can crash on closing.
    with path.open("w+b") as stream:
        with h5py.File(stream, "w", userblock_size=512 if signature else 0) as file:
            yield file
        if signature:
            stream.seek(0)
            stream.write(signature.encode())
