"""A second Python for the fit. It is started before this one imports PyTorch, so that the two do that together."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import IO, Any

from ...core.errors import FitError

READY = b"ready\n"
# Not multiprocessing, which would run the user's script again. Signals are for the fit, which closes the pipe.
_PROGRAM = f"""
import sys
sys.path[:] = sys.argv[1:]  # first, or a signal.py in the working folder would be run
import os, signal
for name in (signal.SIGINT, signal.SIGTERM):
    signal.signal(name, signal.SIG_IGN)
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
from {__package__}.worker import serve
serve(sys.stdin.buffer, answers)
"""


class SecondProcess:
    """Use it as a context. Where a fit is held to one core there is none, and it is never ready."""

    def __init__(self) -> None:
        self.ready, self.running = Event(), False

    def __enter__(self) -> SecondProcess:
        if os.environ.get("OMP_NUM_THREADS") != "1":
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
            assert self._process.stdin and self._process.stdout
            self._questions, self._answers, self.running = self._process.stdin, self._process.stdout, True
            self._waiting = Thread(target=self._wait_until_ready, daemon=True)
            self._waiting.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.running:
            self._process.kill()
            self._waiting.join()
            with suppress(OSError):
                self._process.communicate()
        self.running = False
        self.ready.clear()

    def _wait_until_ready(self) -> None:
        if any(line.endswith(READY) for line in self._answers):
            self.ready.set()

    def ask(self, message: Any) -> None:
        with _lost():
            send(message, self._questions)

    def answer(self) -> Any:
        with _lost():
            return pickle.load(self._answers)


def send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


@contextmanager
def _lost() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        raise FitError(
            "The fit's second process was stopped, perhaps for lack of memory. Go on with --resume."
        ) from error
