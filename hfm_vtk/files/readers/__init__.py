"""One module a format. Each has `open_series(path) -> Series`, and is loaded when a file needs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...core.errors import InputError

if TYPE_CHECKING:
    from ...core.region import Region

_XML = (".vtu", ".vtp", ".vti", ".vtr", ".vts")
_XML_INDEXES = (".pvtu", ".pvtp", ".pvti", ".pvtr", ".pvts", ".vtm", ".vtmb", ".vtpd", ".vtpc", ".vthb")
SURFACES = (".stl", ".ply", ".obj")

FORMATS = {
    ".pvd": "pvd",
    ".series": "file_series",
    **dict.fromkeys(_XML + _XML_INDEXES, "vtk_xml"),
    ".vtk": "vtk_legacy",
    **dict.fromkeys((".vtkhdf", ".hdf"), "vtk_hdf"),
    ".npz": "npz",
    **dict.fromkeys(SURFACES, "surfaces"),
}


class Step(NamedTuple):
    """One step, not yet loaded."""

    label: str  # What messages call it.
    load: Callable[[], Any]  # Gives a VTK data set, a composite one, or a Cloud.
    time: float | None = None  # Where None, the data set's own field data may tell.


class Series(NamedTuple):
    steps: Sequence[Step]
    sources: Sequence[Path] = ()  # Every file that the steps read.
    region: Region | None = None  # Only where the file stores it.


def open_file(path: Path, named_by: Path | None = None) -> Series:
    """The steps of one file, by its extension. `named_by` is the index file that led to it."""
    if not path.is_file():
        if named_by is None:
            raise InputError(f"{path} does not exist. Check the path.")
        raise InputError(f"{path} is missing, but {named_by} names it. Restore it, or remove its entry.")
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path} is not in a supported format. Give one of {' '.join(FORMATS)}.")
    reader = import_module(f".{FORMATS[path.suffix.lower()]}", __name__)
    try:
        return reader.open_series(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check its permissions.") from error
    except RecursionError:
        raise InputError(f"{path} names itself, directly or through other files. Remove that entry.") from None


def beside(index: Path, name: str) -> Path:
    """The file that an index names, perhaps with the backslashes of Windows."""
    return index.parent / name.replace("\\", "/")


def damaged(path: Path | str, cause: object) -> InputError:
    cause = " ".join(str(cause).split()).rstrip(".")
    return InputError(f"{path} is damaged or incomplete: {cause}. Write or copy it again.")
