"""A fit's progress and time left, on standard error."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ..model.summary import flow_numbers
from ..training.settings import Settings
from .standard_error import forgiving_stderr

if TYPE_CHECKING:
    from ..training.course import Status


class ProgressDisplay:
    """A bar in a terminal; in a log or a notebook, a line for every tenth of the fit."""

    def __init__(self, settings: Settings, shown: bool) -> None:
        self._settings, self._regime_due = settings, time.monotonic() + 5
        self._console = Console(
            file=forgiving_stderr(), quiet=not shown, highlight=False, markup=False, soft_wrap=True, force_jupyter=False
        )
        self._live = shown and self._console.is_terminal and self._console.file.isatty()
        columns = TextColumn("Fitting"), BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self._bar = Progress(
            *columns, console=self._console, transient=True, auto_refresh=False, disable=not self._live
        )
        self._task = self._bar.add_task("", total=1)
        self._drawn_at, self._tenths = 0.0, 0

    def __enter__(self) -> ProgressDisplay:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    def show(self, status: Status) -> None:
        # Wrong units show in these numbers, so they come as soon as the fit has a first idea of the speed.
        if self._regime_due < math.inf and (time.monotonic() > self._regime_due or status.done >= 0.1):
            self._regime_due = math.inf
            fluid = self._settings.viscosity, self._settings.diffusivity
            self.say(f"First estimate: {flow_numbers(status.speed, status.size, *fluid)}")
        minutes, seconds = divmod(round(status.seconds_left), 60)
        text = f"{minutes}:{seconds:02} left, misfit {status.misfit:.1%}, speed {status.speed:.3g}"
        if self._live and time.monotonic() > self._drawn_at + 0.25:
            self._drawn_at = time.monotonic()
            self._bar.update(self._task, completed=status.done, description=text, refresh=True)
        elif not self._live and self._tenths < int(10 * status.done) < 10:
            self._tenths = int(10 * status.done)
            self.say(f"Fitting: {status.done:.0%}, {text}")
