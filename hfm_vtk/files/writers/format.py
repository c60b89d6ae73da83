"""What `files.writing` asks of an output format."""

from __future__ import annotations

import os
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..own_results import MARK

Steps = Iterable[tuple[float, Any]]


class Format(ABC):
    """The output named `path`, with `steps` time steps if that is known yet."""

    def __init__(self, path: Path, steps: int | None) -> None:
        self.path = path
        self.steps = steps
        # Side files start with this, so that they can be told from any others even when their index is gone.
        self.signature = f"{MARK} {zlib.crc32(os.fsencode(path.name.lower())):08x}"

    @property
    def main(self) -> Path:
        """The file that users open."""
        return self.path

    def replaced_files(self) -> list[Path]:
        """The existing files that writing would overwrite or leave stale."""
        return existing(self.path)

    def wrote(self, file: Path) -> bool:
        """Whether a side file is from an earlier result."""
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            return self.signature.encode() in stream.read(200)

    @abstractmethod
    def prepare(self, mesh: Any) -> Any:
        """A step's mesh in the form that `write` takes. Raises InputError if the format cannot hold it."""

    @abstractmethod
    def write(self, folder: Path, steps: Steps) -> None:
        """Write all the files into the empty `folder`, as they are to lie beside `path`."""


def existing(*files: Path) -> list[Path]:
    return [file for file in files if os.path.lexists(file)]


def step_name(stem: str, step: int) -> str:
    return f"{stem}_{step:04d}"


def step_files(folder: Path, stem: str, ending: str) -> list[Path]:
    """The files in `folder` whose name is a `step_name` followed by the pattern `ending`."""
    # Asking the file system for our own spelling finds the others too, where it ignores case or accents' encoding.
    names = [file.name for file in folder.iterdir()] if folder.is_dir() else []
    tails = (re.search(rf".(_\d{{4,}}{ending})$", name) for name in names)
    return existing(*sorted({folder / (stem + tail[1]) for tail in tails if tail}))
