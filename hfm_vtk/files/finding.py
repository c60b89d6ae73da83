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
from ..data.missing import items_left_out
from .numbering import by_number, patterns, recordings
from .own_results import NOTES, is_result, without_results
from .readers import DICOM, SURFACES, Series, format_of, open_file
from .readers.contents import is_table, not_read
from .readers.images.picture import Picture

_NEK = "solvers.nek5000"
_TIME_INDEXES = ("vtk.pvd", "vtk.file_series")
_SOLVER_RUNS = ("solvers.xdmf", "solvers.exodus", "solvers.ensight", "solvers.openfoam", "vtk.fluent", _NEK)
_VTK_FILES = ("vtk.xml", "vtk.legacy", "vtk.hdf")
_WILDCARD = re.compile(r"[*?[]")


def open_paths(names: Sequence[str | os.PathLike[str]], keep_order: bool = False) -> Series:
    """The steps of the named files, in the order of the numbers in their names or else as they are given."""
    named = [(path, _listed(path), parts) for path, parts in map(_split_parts, names)]
    found = [(file, parts) for path, listed, parts in named for file in by_number(_chosen(path, listed))]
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
        if named[0][0].is_dir():
            _check_one_recording(files, opened)
    series = _joined([opened(file) for file in files])
    if len(files) == 1 and format_of(files[0]) in ("vtk.xml", "vtk.legacy"):
        from .readers.vtk.array_per_time import split_by_time

        series = split_by_time(files[0], series)
    listed = [file for path, own, _ in named for file in ([path] if own is None else own)]
    return series._replace(left_out=[*series.left_out, *_unused(listed, [*files, *series.sources])])


def _joined(parts: Sequence[Series]) -> Series:
    if len(parts) == 1:
        return parts[0]
    steps, sources = [step for own in parts for step in own.steps], [file for own in parts for file in own.sources]
    return Series(steps, sources, left_out=list(dict.fromkeys(phrase for own in parts for phrase in own.left_out)))


def _unused(listed: Sequence[Path], used: Sequence[Path]) -> list[str]:
    """Files that are no data are only counted: their names may be private, and a model keeps these words."""
    unused = set(listed).difference(used)
    resolved = {file.resolve() for file in used} if unused else set()
    files = sorted(file for file in unused if file.resolve() not in resolved)
    data, others = [file for file in files if format_of(file)], [file for file in files if not format_of(file)]
    kinds = Counter(file.suffix.lower() if file.suffix[1:2].isalpha() else "no extension" for file in others)
    return [
        *items_left_out([file.name for file in data if is_result(file)], "hfm-vtk's own results"),
        *items_left_out([file.name for file in data if not is_result(file)], "not part of the series"),
        *items_left_out([f"{n} file{'s' * (n > 1)} with {kind}" for kind, n in kinds.items()], "no supported format"),
    ]


def _split_parts(name: str | os.PathLike[str]) -> tuple[Path, list[str]]:
    """`case.foam:inlet,walls` as a path and the names of parts. A file that has a colon in its name wins."""
    text = os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser raises on a name such as ~draft.pvd)
    path, _, parts = text.rpartition(":")
    if not _matches(Path(text)) and path and parts.strip(", ") and _matches(Path(path)):
        return Path(path), [part.strip() for part in parts.split(",") if part.strip()]
    return Path(text), []


def _listed(path: Path) -> list[Path] | None:
    """The files of a folder or a pattern, without hidden ones. None for a path that stands for itself."""
    if path.is_dir() and not format_of(path):
        try:
            found = list(path.iterdir())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
        if all(own.is_dir() for own in found):  # OpenFOAM samples into a folder for each time.
            found = list(path.glob("[0-9]*/*"))
    elif path.exists() or not _WILDCARD.search(str(path)):
        return None
    else:
        found = _matches(path)
    return [file for file in found if not file.is_dir() and not file.name.startswith(".")]


def _chosen(path: Path, listed: list[Path] | None) -> list[Path]:
    if listed is None:
        return [path]
    if files := _data_files(listed):
        return files
    for message in filter(None, map(not_read, sorted(listed))):
        raise InputError(f"{path} holds no file in a supported format. {message}")
    if path.is_dir():
        raise InputError(f"{path} holds no file in a supported format. Give the folder that holds the snapshots.")
    raise InputError(f"No file in a supported format matches {path}. Check the pattern.")


def _matches(path: Path) -> list[Path]:
    if path.exists() or not _WILDCARD.search(str(path)):
        return [path] * path.exists()
    # The folder's own name may have brackets in it.
    if path.parent.is_dir():
        return list(path.parent.glob(path.name))
    return list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _data_files(paths: list[Path]) -> list[Path]:
    """The files that are data, without our results; only the indexes of times if there are any."""
    known = [path for path in paths if format_of(path)]
    if all(path.suffix.lower() in NOTES for path in known) and not _numbered(known):
        known = [path for path in paths if not format_of(path) and is_table(path)] or known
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


def _check_one_recording(files: list[Path], opened: Callable[[Path], Series]) -> None:
    """Stacks in a folder whose names do not number them may be parts of one recording, or a recording and its dark."""
    stacks = [file for file in files if len(steps := opened(file).steps) > 1 and isinstance(steps[0].load, Picture)]
    if len(recordings(stacks)) == len(stacks) > 1:
        raise InputError(
            f"{files[0].parent} holds more than one series ({', '.join(file.name for file in stacks[:6])}). "
            "Name one file, or list them all if they follow each other."
        )


def _commonest_kind(files: list[Path]) -> list[Path]:
    """The files of the one extension that is used more than once. Meshes go before pictures and tables of them."""
    kinds = {file: file.suffix.lower().strip(".0123456789") and file.suffix.lower() for file in files}  # .0010 is none.
    counts = Counter(kinds.values())
    common = [file for file in files if counts[kinds[file]] > 1]
    common = [file for file in common if file.suffix.lower() not in NOTES] or _numbered(common)
    common = [file for file in common if format_of(file) in _VTK_FILES + _SOLVER_RUNS] or common
    return common if len({kinds[file] for file in common}) == 1 else []


def _numbered(files: list[Path]) -> list[Path]:
    return [file for run in patterns(files).values() if len(run) > 1 for file in run]
