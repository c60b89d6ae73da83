"""A model that follows its file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hfm_vtk

from ...core.errors import InputError

if TYPE_CHECKING:
    from ...model.model import Model


class ModelFile:
    def __init__(self) -> None:
        self._loaded: tuple[tuple[object, ...], Model] | None = None

    def current(self, path: Path | None) -> Model:
        """The model that the file holds now. It is read again only if the file has changed."""
        if path is None:
            raise InputError("No model is chosen. Set Model File to a .hfm file from HFM Fit or hfm-vtk fit.")
        try:
            version = file_version(path)
        except OSError as error:
            raise InputError(f"Cannot open {path}: {error.strerror}. Set Model File to a .hfm file.") from error
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = version, hfm_vtk.load(path)
        return self._loaded[1]


def file_version(path: Path) -> tuple[object, ...]:
    status = path.stat()
    return path, status.st_ino, status.st_size, status.st_mtime_ns
