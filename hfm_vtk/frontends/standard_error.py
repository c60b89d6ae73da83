"""Messages are not worth a fit, so one that cannot be written is dropped."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO, cast


def forgiving_stderr() -> TextIO:
    # Where there is none, this also takes its file number, which an output would get otherwise.
    return cast(TextIO, _Forgiving(sys.stderr or open(os.devnull, "w", encoding="utf-8")))  # noqa: PTH123


class _Forgiving:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def isatty(self) -> bool:
        return bool(self._attempt(self._stream.isatty))

    def _attempt(self, action: Callable[[], object]) -> object:
        with suppress(ValueError):  # The stream is closed.
            try:
                return action()
            except OSError:
                # Python would try the unwritten text again on its way out, and exit with a status of 120.
                with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                    os.dup2(nowhere.fileno(), self._stream.fileno())
        return None
