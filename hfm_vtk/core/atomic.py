"""Writing a file so that it is either whole or not there."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import FileInUse, InputError

PATIENCE = 5.0  # seconds for another program to close a file
_IN_USE = (5, 32)  # Windows' codes for denied access and for a sharing violation


def check_writable(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse an output that is one of the inputs, under any spelling, or that cannot be written."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it, or choose another.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Choose another output name.")
    if path.exists():
        for source in inputs:
            if Path(source).exists() and path.samefile(source):
                raise InputError(f"Writing {path} would overwrite the input {source}. Choose another output name.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not (path.is_file() and os.access(path, os.W_OK))):
        raise InputError(f"Cannot write {path}: it or its folder is read-only, or a device. Choose another name.")


@contextmanager
def explaining_failure(path: Path) -> Iterator[None]:
    """Turn the system's error on writing `path` into one for the user."""
    try:
        yield
    except OSError as error:
        if _is_in_use(error):
            raise FileInUse(f"Cannot replace {path}: another program has it open. Close it there.") from error
        reason = error.strerror or error
        raise InputError(f"Cannot write {path}: {reason}. Choose a writable folder with free space.") from error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which replaces `path` only if the block succeeds."""
    path = Path(path)
    scratch = _scratch_of(path, str(os.getpid()))
    with explaining_failure(path):
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            once_free(lambda: scratch.replace(path))
        finally:
            if scratch.exists():
                scratch.unlink()


def discard(path: Path) -> None:
    """Remove a file, and what processes that were killed while writing it have left."""
    for file in (path, *path.parent.glob(_scratch_of(Path(glob.escape(path.name)), "[0-9]*").name)):
        with suppress(FileNotFoundError, PermissionError):
            once_free(file.unlink)


def once_free(change: Callable[[], object]) -> None:
    """Windows neither renames nor removes a file that is open, as it is while ParaView or a virus scanner reads it."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            change()
            return
        except OSError as error:
            if not _is_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE


def _scratch_of(path: Path, process: str) -> Path:
    return path.with_name(f".{path.stem}.{process}.part{path.suffix}")
