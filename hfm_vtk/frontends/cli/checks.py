"""The check of an output that is one plain file: a model or a packed cloud."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from ...core.errors import InputError


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"Cannot write {path}: there is no writable folder {path.parent}. Make it, or choose another.")
    if not path.exists():
        return
    if any(path.samefile(source) for source in inputs):
        raise InputError(f"Writing {path} would overwrite the input. Choose another output name.")
    if not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is a folder, a device or read-only. Choose another output name.")
