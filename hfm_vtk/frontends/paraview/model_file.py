"""A model that follows its file."""

from __future__ import annotations

from pathlib import Path

from ...core.errors import InputError
from ...model.model import Model, load


class ModelFile:
    def __init__(self, name: str | None = None) -> None:
        # ParaView passes an unset file chooser as "None".
        self.path = Path(name).expanduser() if name and name != "None" else None
        self._loaded: tuple[tuple[int, ...], Model] | None = None

    def current(self) -> Model:
        """The model that the file holds now. It is read again only if the file has changed."""
        if self.path is None:
            raise InputError("No model is chosen. Set Model File to a .hfm file from hfm-vtk convert or hfm-vtk fit.")
        try:
            status = self.path.stat()
        except OSError as error:
            raise InputError(f"Cannot open {self.path}: {error.strerror}. Set Model File to a .hfm file.") from error
        version = status.st_ino, status.st_size, status.st_mtime_ns
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = version, load(self.path)
        return self._loaded[1]
