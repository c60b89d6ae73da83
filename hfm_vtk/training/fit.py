"""From snapshots and settings to a model, stage by stage."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import torch

from ..core.errors import InputError
from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from .backend import Device
from .budget import Budget
from .checkpoint import Journal, data_mark, read_checkpoint, write_checkpoint
from .diagnosis import Undetermined, require_informative, require_traceable
from .fluid import Coefficient
from .interruption import stop_requests
from .neighbours import measure_change
from .outcome import FLUID, Outcome, assemble
from .plan import SCOUT_SHARE, plan_stages
from .pools import Pools, fill_pools
from .recovery import Recovery
from .sizing import default_seconds
from .survey import survey
from .trainer import Trainer
from .uncertainty import squared_errors, with_uncertainty

_CLOSING_SECONDS = 0.8  # kept back from a window for its uncertainty
_HISTORY_ROWS = 100  # of a stage


class Status(NamedTuple):
    """How a fit stands, in the user's units."""

    done: float  # 0 to 1
    seconds_left: float
    misfit: float  # over the concentration's spread
    speed: float
    size: float  # of the region


@dataclass(frozen=True)
class Course:
    """Where a fit starts from, and how it keeps and shows its progress."""

    started: float  # the `time.monotonic()` from which the seconds count
    report: Callable[[Status], None]
    start: Model | None = None
    checkpoint: Path | None = None
    checkpoint_every: float = 20.0
    resume: bool = False


def train(snapshots: Snapshots, settings: Settings, course: Course) -> Model:
    with Device(settings.device) as device:
        fit = Fit(snapshots, settings, course, device)
        try:
            with stop_requests() as stop:
                return fit.run(stop)
        except Undetermined:
            # A checkpoint is a flow too, and none may be left.
            if course.checkpoint:
                course.checkpoint.unlink(missing_ok=True)
            raise


class Fit:
    def __init__(self, snapshots: Snapshots, settings: Settings, course: Course, device: Device) -> None:
        if snapshots.steady and not settings.diffusivity:
            raise InputError("Steady dye fixes the speed only through diffusion. Give a --diffusivity above 0.")
        change = measure_change(snapshots)
        require_traceable(change, 1 if snapshots.steady else len(snapshots))
        self.identity = {"data": data_mark(snapshots), "settings": asdict(replace(settings, device=str(device.place)))}
        if not settings.steps and not settings.seconds:
            seconds = default_seconds(int(snapshots.counts.sum()), snapshots.dimension, device.is_gpu)
            settings = replace(settings, seconds=seconds)
        self.snapshots, self.settings, self.course, self.device = snapshots, settings, course, device
        self.stages = plan_stages(snapshots, change, settings, device.is_gpu, course.start)
        self.journal = Journal()
        if course.resume and course.checkpoint and course.checkpoint.exists():
            self.journal = read_checkpoint(course.checkpoint, self.identity, self._layout())
        self._origin = course.started - self.journal.seconds
        self._checkpoint_due = time.monotonic() + min(course.checkpoint_every, 2)
        self._pools: Pools | None = None

    def run(self, stop: Event) -> Model:
        for number in range(len(self.journal.outcomes) - bool(self.journal.state), len(self.stages)):
            self._run_stage(number, stop)
            if self.journal.state:
                break
        self._save()
        return self._model()

    def _run_stage(self, number: int, stop: Event) -> None:
        """Adds the stage's outcome to the journal, and the trainer's state too if it is stopped on the way."""
        stage, trainer = self.stages[number], self._trainer(number)
        earlier: dict[str, Any] = {"steps": 0, "done": 0.0, "history": []}
        if self.journal.state:
            earlier = self.journal.outcomes[number].facts
            torch._foreach_copy_(trainer.state(), [torch.from_numpy(array) for array in self.journal.state])
        budget = self._budget(number, earlier["steps"], earlier["done"])
        history, recovery = earlier["history"], Recovery(trainer)
        while budget.done < 1:
            rate, count = budget.next_round(stage.size.round)
            trainer.run_round(rate * recovery.caution, budget.taken, count)
            recovery.check()
            budget.spend(count)
            budget.done, stopped = self.device.team.greatest(budget.done, stop.is_set())
            self._observe(number, trainer, budget, history)
            if stopped or (self.course.checkpoint and time.monotonic() > self._checkpoint_due):
                self._note(number, trainer, budget, history, closing=False)
                if stopped:
                    return
                self._save()
        self._note(number, trainer, budget, history, closing=True)

    def _trainer(self, number: int) -> Trainer:
        stage, settings, windows = self.stages[number], self.settings, len(self.stages) // 2
        if self._pools is None or windows > 1:
            self._pools, start = None, self.stages[windows + number % windows].start
            self._pools = fill_pools(
                self.snapshots, stage.snapshots, settings.diffusivity, self.device.place, start and start.scales
            )
        viscosity, diffusivity = (self._coefficient(name, number) for name in FLUID)
        seed = settings.seed % 2**48 * len(self.stages) + number
        trainer = Trainer(self._pools, stage.size, (viscosity, diffusivity), seed, self.device, lured=stage.scouting)
        if stage.start:
            trainer.start_from(stage.start)
        return trainer

    def _coefficient(self, name: str, number: int) -> Coefficient:
        given = getattr(self.settings, name)
        if self.stages[number].scouting:
            return Coefficient(given, learnt=not (self.snapshots.steady and name == "diffusivity"))
        return Coefficient(self._scout(number).facts[name], True) if given is None else Coefficient(given, False)

    def _scout(self, number: int) -> Outcome:
        return self.journal.outcomes[number - len(self.stages) // 2]

    def _budget(self, number: int, taken: int, done: float) -> Budget:
        stage = self.stages[number]
        if self.settings.steps:
            # The steps that were asked for all go to the fit proper.
            return Budget(max(1, round(self.settings.steps * stage.share / (1 - SCOUT_SHARE))), 0, taken, done)
        left = (self.settings.seconds or 0) - self._seconds()
        share = stage.share * (1 - done) / max(1 - self._done(number, done), 1e-9)
        return Budget(None, left * share - (0 if stage.scouting else _CLOSING_SECONDS), taken, done)

    def _seconds(self) -> float:
        return time.monotonic() - self._origin

    def _done(self, number: int, done: float) -> float:
        return min(sum(stage.share for stage in self.stages[:number]) + self.stages[number].share * done, 1)

    def _observe(self, number: int, trainer: Trainer, budget: Budget, history: list[dict[str, float]]) -> None:
        now, scales = trainer.loss.running, trainer.pools.scales
        misfit, speed = float(now.misfit) ** 0.5, float(now.velocity) ** 0.5 * scales.speed
        if len(history) < _HISTORY_ROWS * budget.done:
            history.append(
                {"step": budget.taken, "seconds": self._seconds(), "misfit": misfit, **now.residuals(), "speed": speed}
            )
        done = self._done(number, budget.done)
        total = self.settings.seconds or self._seconds() / done
        self.course.report(Status(done, max(total - self._seconds(), 0), misfit, speed, scales.size))

    def _note(self, number: int, trainer: Trainer, budget: Budget, history: list[Any], closing: bool) -> None:
        seen, window = survey(trainer), trainer.window()
        facts = {**seen.facts, "steps": budget.taken, "done": budget.done, "history": history}
        if closing:
            require_informative(facts)
        if closing and not self.stages[number].scouting:
            squares = squared_errors(window, self._scout(number).window, seen)
            window = with_uncertainty(window, seen.inputs, squares, self.device)
            facts["error"] = float(squares.mean()) ** 0.5 * window.scales.speed
        self.journal.outcomes[number:] = [Outcome(window, facts)]
        self.journal.state = [] if closing else [tensor.cpu().numpy().copy() for tensor in trainer.state()]

    def _model(self) -> Model:
        outcomes = self.journal.outcomes
        record = {
            **self.identity,
            "done": self._done(len(outcomes) - 1, outcomes[-1].facts["done"]) if self.journal.state else 1.0,
            "seconds": self._seconds(),
            "device": str(self.device.place),
            "processes": self.device.team.size,
        }
        return assemble(self.snapshots, self.settings, outcomes, len(self.stages), record)

    def _layout(self) -> list[Any]:
        return [[stage.snapshots.start, stage.snapshots.stop, asdict(stage.size)] for stage in self.stages]

    def _save(self) -> None:
        if self.course.checkpoint and self.device.team.rank == 0:
            write_checkpoint(self.course.checkpoint, self._model(), self.journal, self._layout())
        self._checkpoint_due = time.monotonic() + self.course.checkpoint_every
