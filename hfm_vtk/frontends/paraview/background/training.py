"""One fit in another process, followed through its messages and its checkpoint."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....core.atomic import explaining_failure
from ....core.errors import FitError
from ....data.snapshots import Snapshots
from ....files.packed import write_packed
from ....model.archive import checkpoint_of
from ....model.model import Model, load
from ..messages import Voice
from ..model_file import ModelFile
from .program import Program

_REFRESH_SECONDS = 3
_REST = 4  # times as long as the window took to draw, so that a slow view leaves the cores to the fit


class Training:
    def __init__(
        self, snapshots: Snapshots, settings: Mapping[str, Any], voice: Voice, watched: bool, progress: bytes | None
    ) -> None:
        """`progress` is the checkpoint of a stopped fit, to go on from."""
        self.progress: bytes | None = None  # this fit's own, if it is stopped
        self.model: Model | None = None  # the latest checkpoint, and in the end the result
        self.ended = False
        self._voice, self._watched = voice, watched
        self._program = program = Program()
        self._result = program.folder / "flow.hfm"
        self._checkpoint, self._latest = checkpoint_of(program.folder / "flow.hfm"), ModelFile()
        self._stopping = False
        self._rest_until = 0.0
        self._changed_at: float | None = None
        write_packed(program.folder / "snapshots.npz", snapshots)
        if progress is not None:
            with explaining_failure(self._checkpoint):
                self._checkpoint.write_bytes(progress)
        course = {"checkpoint_every": _REFRESH_SECONDS if watched else None, "resume": progress is not None}
        program.start(["fit", program.folder / "snapshots.npz"], {"output": self._result, **settings, **course})

    def poll(self) -> bool:
        """Pass on the trainer's messages, and say whether the model has changed. Raises if the fit has failed."""
        self.ended = self._program.has_ended()
        if news := self._program.news():
            self._voice.go_on("\n".join(news))
        before = self.model
        if self.ended:
            self._take_result()
        elif self._watched and self._has_rested():
            with suppress(ValueError):  # There is none yet, or none any more.
                self.model = self._latest.current(self._checkpoint)
        if self.model is not before:
            self._changed_at = time.monotonic()
        return self.model is not before

    def stop(self) -> None:
        """Ask for the model as it stands. A second Ctrl-C would lose it."""
        if not self._stopping:
            self._stopping = True
            self._program.interrupt()

    def close(self) -> None:
        self._program.close()

    def _has_rested(self) -> bool:
        now = time.monotonic()
        if self._changed_at is not None:  # The window has drawn since the last poll.
            self._rest_until, self._changed_at = now + min(_REST * (now - self._changed_at), 30), None
        return now >= self._rest_until

    def _take_result(self) -> None:
        try:
            if self._result.exists():
                self.model = load(self._result)
                self.progress = self._checkpoint.read_bytes() if self._checkpoint.exists() else None
            elif self._stopping:
                raise FitError("Stopped before the training began. Press Resume to start it.")
            else:
                raise self._program.failure()
        finally:
            self.close()
