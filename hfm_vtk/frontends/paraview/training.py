"""One fit in another process, followed through its messages and its checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...core.errors import FitError
from ...core.snapshots import Snapshots
from ...files.packed import write_packed
from ...model.model import Model, load
from .messages import Voice
from .model_file import ModelFile
from .program import Program

_REFRESH_SECONDS = 3


class Training:
    def __init__(self, snapshots: Snapshots, settings: Mapping[str, Any], voice: Voice, watched: bool) -> None:
        self.model: Model | None = None  # the latest checkpoint, and in the end the result
        self.ended = False
        self._voice, self._watched = voice, watched
        self._program = program = Program()
        self._result = program.folder / "flow.hfm"
        self._checkpoint = ModelFile()
        self._stopping = False
        write_packed(program.folder / "snapshots.npz", snapshots)
        often = {"checkpoint_every": _REFRESH_SECONDS} if watched else {}
        program.start(["fit", program.folder / "snapshots.npz"], {"output": self._result, **settings, **often})

    def poll(self) -> bool:
        """Pass on the trainer's messages, and say whether the model has changed. Raises if the fit has failed."""
        self.ended = self._program.has_ended()
        if news := self._program.news():
            self._voice.go_on("\n".join(news))
        before = self.model
        if self.ended:
            self._take_result()
        elif self._watched:
            with suppress(ValueError):  # There is none yet, or none any more.
                self.model = self._checkpoint.current(self._result.with_name("flow.hfm.checkpoint"))
        return self.model is not before

    def stop(self) -> None:
        """Ask for the model as it stands. A second Ctrl-C would lose it."""
        if not self._stopping:
            self._stopping = True
            self._program.interrupt()

    def close(self) -> None:
        self._program.close()

    def _take_result(self) -> None:
        try:
            if self._result.exists():
                self.model = load(self._result)
            elif self._stopping:
                raise FitError("Stopped before the training began. Press Resume to start it.")
            else:
                raise self._program.failure()
        finally:
            self.close()
