"""From what the user names (a file, a folder, a pattern, a list) to one series of steps."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from ..core.errors import InputError
from .numbering import by_number, patterns
from .own_results import NOTES, without_results
from .readers import DICOM, SURFACES, Series, format_of, open_file

_NEK = "solvers.nek5000"
_TIME_INDEXES = ("vtk.pvd", "vtk.file_series")
_SOLVER_RUNS = ("solvers.xdmf", "solvers.exodus", "solvers.ensight", "solvers.openfoam", "vtk.fluent", _NEK)
_VTK_FILES = ("vtk.xml", "vtk.legacy", "vtk.hdf")
_WILDCARD = re.compile(r"[*?[]")


def open_paths(names: Sequence[str | os.PathLike[str]], keep_order: bool = False) -> Series:
    """The steps of the named files, in the order of the numbers in their names or else as they are given."""
    found = [(file, parts) for path, parts in map(_split_parts, names) for file in by_number(_expand(path))]
    files, parts_of = [file for file, _ in found], dict(found)
    files = files if keep_order or len(names) == 1 else by_number(without_results(list(set(files))))
    opened = cache(lambda file: open_file(file, parts=parts_of[file]))
    scans = [file for file in files if format_of(file) == DICOM]
    if len(scans) > max(1, len(files) / 2) and (len(names) == 1 or (scans == files and not keep_order)):
        from .readers.scans.dicom_series import open_files

        # Their headers order them, and say which are slices of one volume.
        files, opened = scans[:1], cache(lambda file: open_files(scans))
    if len(files) > 1:
        files = _without_named(files, opened)
    if len(files) > 1 and len(names) == 1:
        files = _one_series(files, opened)
    if len(files) == 1:
        return opened(files[0])
    steps = [step for file in files for step in opened(file).steps]
    return Series(steps, [source for file in files for source in opened(file).sources])


def _split_parts(name: str | os.PathLike[str]) -> tuple[Path, list[str]]:
    """`case.foam:inlet,walls` as a path and the names of parts. A file that has a colon in its name wins."""
    text = os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser raises on a name such as ~draft.pvd)
    path, _, parts = text.rpartition(":")
    if not _matches(Path(text)) and path and parts.strip(", ") and _matches(Path(path)):
        return Path(path), [part.strip() for part in parts.split(",") if part.strip()]
    return Path(text), []


def _expand(path: Path) -> list[Path]:
    if path.is_dir() and not format_of(path):
        try:
            files = _data_files(list(path.iterdir()))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
        if not files:
            raise InputError(f"{path} holds no file in a supported format. Give the folder that holds the snapshots.")
        return files
    if path.exists() or not _WILDCARD.search(str(path)):
        return [path]
    files = _data_files(_matches(path))
    if not files:
        raise InputError(f"No file in a supported format matches {path}. Check the pattern.")
    return files


def _matches(path: Path) -> list[Path]:
    if path.exists() or not _WILDCARD.search(str(path)):
        return [path] * path.exists()
    # The folder's own name may have brackets in it.
    if path.parent.is_dir():
        return list(path.parent.glob(path.name))
    return list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _data_files(paths: list[Path]) -> list[Path]:
    """The files that are data, without hidden files and our results; only the indexes of times if there are any."""
    known = [path for path in paths if not path.is_dir() and format_of(path) and not path.name.startswith(".")]
    known = without_results(known)
    indexes = [path for path in known if format_of(path) in _TIME_INDEXES]
    return indexes or [path for path in known if path.suffix.lower() not in SURFACES] or known


def _without_named(files: list[Path], opened: Callable[[Path], Series]) -> list[Path]:
    """The files that no other stands for, as a .pvtu does for its pieces and an .xdmf for its .h5."""
    named: set[Path] = set()
    for file in files:
        if (
            format_of(file) in (*_TIME_INDEXES, *_SOLVER_RUNS, "vtk.xml", "images.photron")
            and file.resolve() not in named
        ):
            named.update(source.resolve() for source in opened(file).sources[1:])
    return [file for file in files if file.resolve() not in named]


def _one_series(files: list[Path], opened: Callable[[Path], Series]) -> list[Path]:
    """The files of the one series among walls, meshes, notes and logs."""
    runs = [file for file in files if format_of(file) in _SOLVER_RUNS and len(opened(file).steps) > 1]
    chosen = runs or [file for file in files if format_of(file) == _NEK] or _commonest_kind(files)
    if not chosen:
        lone = [file for file in files if file.suffix.lower() not in NOTES] or files
        chosen = runs = lone if len(lone) == 1 else [file for file in lone if len(opened(file).steps) > 1]
    if not chosen or len(patterns(runs)) > 1 or (len(chosen) > 1 and format_of(chosen[0]) in _TIME_INDEXES):
        raise InputError(
            f"{files[0].parent} holds more than one series ({', '.join(list(patterns(runs or files))[:6])}). "
            "Name one file, or a pattern that matches one series."
        )
    return chosen


def _commonest_kind(files: list[Path]) -> list[Path]:
    """The files of the one extension that is used more than once. Meshes go before pictures and tables of them."""
    counts = Counter(file.suffix.lower() for file in files)
    common = [file for file in files if counts[file.suffix.lower()] > 1]
    common = [file for file in common if file.suffix.lower() not in NOTES] or _numbered(common)
    common = [file for file in common if format_of(file) in _VTK_FILES + _SOLVER_RUNS] or common
    return common if len({file.suffix.lower() for file in common}) == 1 else []


def _numbered(files: list[Path]) -> list[Path]:
    return [file for run in patterns(files).values() if len(run) > 1 for file in run]
