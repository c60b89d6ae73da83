"""From what the user names (a file, a folder, a pattern, a list) to one series of steps."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from .numbering import by_number, patterns
from .readers import FORMATS, SURFACES, Series, open_file

_TIME_INDEXES = (".pvd", ".series")


def open_paths(names: Sequence[str | os.PathLike[str]], keep_order: bool = False) -> Series:
    """The steps of the named files, in the order of the numbers in their names or else as they are given."""
    files = [file for name in names for file in by_number(_expand(Path(name).expanduser()))]
    files = files if keep_order or len(names) == 1 else by_number(set(files))
    opened = {file: open_file(file) for file in files}
    if len(files) > 1:
        named = {source.resolve() for series in opened.values() for source in series.sources[1:]}
        files = [file for file in files if file.resolve() not in named]
    if len(files) > 1 and len(names) == 1:
        files = _one_kind(files)
    if len(files) == 1:
        return opened[files[0]]
    steps = [step for file in files for step in opened[file].steps]
    return Series(steps, [source for file in files for source in opened[file].sources])


def _expand(path: Path) -> list[Path]:
    if path.is_dir():
        try:
            files = _data_files(list(path.iterdir()))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
        if not files:
            raise InputError(f"{path} holds no file in a supported format. Give the folder that holds the snapshots.")
        return files
    if path.exists() or not re.search(r"[*?[]", str(path)):
        return [path]
    # The folder's own name may have brackets in it.
    matches = path.parent.glob(path.name) if path.parent.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = _data_files(list(matches))
    if not files:
        raise InputError(f"No file in a supported format matches {path}. Check the pattern.")
    return files


def _data_files(paths: list[Path]) -> list[Path]:
    """The files that are data, without notes and hidden files; only the indexes of times if there are any."""
    known = [p for p in paths if p.suffix.lower() in FORMATS and not p.name.startswith(".") and not p.is_dir()]
    indexes = [path for path in known if path.suffix.lower() in _TIME_INDEXES]
    return indexes or [path for path in known if path.suffix.lower() not in SURFACES] or known


def _one_kind(files: list[Path]) -> list[Path]:
    """The files of one format. A lone file beside a run of another format is a wall or a mesh, not a step."""
    counts = Counter(file.suffix.lower() for file in files)
    common = [suffix for suffix, count in counts.items() if count > 1]
    if len(common) != 1 or common[0] in _TIME_INDEXES:
        raise InputError(
            f"{files[0].parent} holds more than one series ({', '.join(list(patterns(files))[:6])}). "
            "Name one index file, or a pattern that matches one series."
        )
    return [file for file in files if file.suffix.lower() == common[0]]
