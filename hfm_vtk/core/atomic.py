"""Writing a file so that it is either whole or not there."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which replaces `path` only if the block succeeds."""
    path = Path(path)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.part{path.suffix}")
    try:
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            if scratch.exists():
                scratch.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a writable folder with free space."
        ) from error
