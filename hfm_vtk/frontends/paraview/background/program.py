"""Running `hfm-vtk` in the Python that has what ParaView's lacks."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ....core.errors import FitError, HFMError
from ..install import training_python

# ParaView's own Python, libraries and MPI job.
_FOREIGN = ("PYTHON", "LD_LIBRARY_PATH", "DYLD_", "OMPI_", "PMIX_", "PMI_", "FORCE_COLOR", "TTY_")
_ERROR = "Error: "
ARGUMENTS = "arguments.json"


class Program:
    """One run, with a scratch folder. Both end with this object, or else with ParaView."""

    def __init__(self) -> None:
        self._python = training_python()
        self.folder = Path(tempfile.mkdtemp(prefix="hfm-vtk-"))
        self._log = self.folder / "messages.txt"
        self._lines_read = 0
        self._running: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _clean_up, self._running, self.folder)

    def start(self, arguments: Sequence[object], options: Mapping[str, object]) -> None:
        """Options are given by their keywords. None and False are left out, and True is a flag."""
        words = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in options.items()
            if value is not None and value is not False
        ]
        command = [str(self._python), "-I", "-X", "utf8", "-m", f"{__package__}.worker", str(self.folder)]
        line = [str(word) for word in (arguments[0], *words, "--", *arguments[1:])]
        try:
            # In a file, because Windows has room for only a few hundred names on a command line.
            (self.folder / ARGUMENTS).write_text(json.dumps(line), encoding="ascii")
            with self._log.open("wb") as log:
                process = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env={name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)},
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            raise FitError(f"Cannot start {self._python}: {error.strerror}. Run hfm-vtk plugin --check.") from error
        self._running.append(process)

    def has_ended(self) -> bool:
        return self._running[0].poll() is not None

    def wait(self) -> None:
        if self._running[0].wait():
            raise self.failure()

    def interrupt(self) -> None:
        pipe = self._running[0].stdin
        if pipe is not None:
            with suppress(OSError):  # It has just ended.
                pipe.write(b"\n")

    def news(self) -> list[str]:
        """What it has printed since the last call, but for its error and the names of scratch files."""
        lines = self._lines()
        new, self._lines_read = lines[self._lines_read :], len(lines)
        return [line for line in new if line and not line.startswith(_ERROR) and self.folder.name not in line]

    def failure(self) -> HFMError:
        last = (self._lines() or ["no message"])[-1]
        if last.startswith(_ERROR):
            return FitError(last[len(_ERROR) :])
        return FitError(
            f"{self._python} ended with status {self._running[0].returncode} ({last}). "
            "Check the free memory, and run hfm-vtk plugin --check."
        )

    def _lines(self) -> list[str]:
        return self._log.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]


def _clean_up(running: list[subprocess.Popen[bytes]], folder: Path) -> None:
    for process in running:
        with process:
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)
