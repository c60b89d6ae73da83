"""The fit of networks, stage by stage."""

from __future__ import annotations

import time
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from ..core.settings import Settings
from ..core.snapshots import Snapshots
from ..model.model import Model
from .backend import Device, copies_of, restore
from .budget import Budget
from .checkpoint import Journal, read_checkpoint, write_checkpoint
from .course import Course, Status
from .diagnosis import Undetermined, require_followed, require_informative
from .fluid import Coefficient
from .measures import Measures
from .neighbours import Change
from .outcome import Outcome, assemble, judged
from .partner import Partner
from .plan import Role, plan_stages
from .pools import Pools, fill_pools
from .recovery import Recovery
from .sizing import default_seconds
from .survey import survey
from .timing import true_times
from .trainer import Trainer
from .uncertainty import TRAIL, at_several_times
from .verdict import FLUID

_CLOSING_SECONDS = 0.6  # kept back from a window for its uncertainty
_EXIT_SECONDS = 0.3  # and from the whole, for saving and for Python to close
_EARLY_SHARE, _EARLY_STEPS = 0.1, 1000  # before the dye is first judged; any sooner, noisy dye still looks blank
_HISTORY_ROWS = 100  # of a stage


def _marks(outcome: Outcome, budget: Budget) -> list[float]:
    """Those that the last round passed."""
    marks = [mark for mark in TRAIL if outcome.facts["done"] < mark <= budget.done]
    learnt_before = outcome.facts["done"] >= _EARLY_SHARE and outcome.facts["steps"] >= _EARLY_STEPS
    learnt = budget.done >= _EARLY_SHARE and budget.taken >= _EARLY_STEPS
    return [_EARLY_SHARE, *marks] if learnt and not learnt_before else marks


def _surveyed(trainer: Trainer, outcome: Outcome) -> Outcome:
    return Outcome(trainer.window(), {**outcome.facts, **survey(trainer)}, outcome.trail)


def _require_informative(outcome: Outcome) -> None:
    require_informative(outcome.sizes, outcome.facts["dye_isotropy"], outcome.facts["steps"])


class Fit:
    def __init__(
        self,
        snapshots: Snapshots,
        settings: Settings,
        course: Course,
        device: Device,
        identity: dict[str, Any],
        change: Change,
        partner: Partner,
    ) -> None:
        self.identity = identity
        if not settings.steps and not settings.seconds:
            seconds = default_seconds(int(snapshots.counts.sum()), snapshots.dimension, device.is_gpu)
            settings = replace(settings, seconds=seconds)
        self.snapshots, self.settings, self.course, self.device = snapshots, settings, course, device
        self.stages = plan_stages(snapshots, change, settings, device.is_gpu, course.start)
        self.journal, self._change, self._partner = Journal(), change, partner
        if course.checkpoint and course.resumes:
            self.journal, self.stages = read_checkpoint(course.checkpoint, self.identity, self.stages)
        self._origin = course.started - self.journal.seconds
        self._checkpoint_due = time.monotonic() + min(course.checkpoint_every, 2)
        self._times = true_times(snapshots)
        self._steps_before = course.start.record["steps"] // len(course.start.windows) if course.start else 0
        self._pools: Pools | None = None

    def run(self, stop: Event) -> Model:
        for number in range(len(self.journal.outcomes) - bool(self.journal.state), len(self.stages)):
            try:
                self._run_stage(number, stop)
            except Undetermined as error:
                raise self._refusal(number, error) from None
            if self.journal.state:
                self._save()
                break
        return self._model()

    def _refusal(self, number: int, error: Undetermined) -> Undetermined:
        # A checkpoint is a flow too, so it goes, unless it holds earlier windows that were sound.
        if self.course.checkpoint and not number:
            self.course.checkpoint.unlink(missing_ok=True)
        steps = self.stages[number].snapshots
        if len(steps) == len(self.snapshots):
            return error
        first, last = self.snapshots.times[[steps[0], steps[-1]]]
        return Undetermined(
            f"{error} This holds from time {first:.10g} to {last:.10g}; --time-range can leave that out."
        )

    def _run_stage(self, number: int, stop: Event) -> None:
        """Adds the stage's outcome to the journal, and the trainer's state too if it is stopped on the way."""
        stage, journal = self.stages[number], self.journal
        trainer = self._trainer(number)
        outcome = Outcome(trainer.window(), {"steps": 0, "done": 0.0, "history": []}, [])
        if journal.state:
            outcome = journal.outcomes[number]
            restore(trainer.state(), journal.state)
        budget = self._budget(number, outcome.facts["steps"], outcome.facts["done"])
        recovery = Recovery(trainer, outcome.facts.get("setbacks", 0))
        while budget.done < 1:
            rate, count = budget.next_round(stage.size.round)
            if stage.role is Role.FIT:
                trainer.fluid.hold_while_forming(budget.taken, budget.done)
            trainer.run_round(rate * recovery.caution, budget.taken, count)
            budget.spend(count)
            due = bool(self.course.checkpoint) and time.monotonic() > self._checkpoint_due
            budget.done, stopped, saving = self.device.team.greatest(budget.done, stop.is_set(), due)
            recovery.check(thoroughly=bool(stopped or saving or budget.done >= 1 or _marks(outcome, budget)))
            outcome.facts["setbacks"] = recovery.setbacks
            self._observe(number, trainer, budget, outcome)
            if stopped or saving:
                journal.outcomes[number:] = [_surveyed(trainer, outcome)]
                journal.state = copies_of(trainer.state())
                if stopped:
                    return
                self._save()
        journal.state = []
        journal.outcomes[number:] = [_surveyed(trainer, outcome)]
        if stage.role is Role.FIT:
            journal.fitted = copies_of(trainer.state())
            _require_informative(journal.outcomes[number])
            if not self.snapshots.steady:
                require_followed(self._change, journal.outcomes[number].sizes)
        elif stage.role is Role.LURED:
            self._judge(number, at_several_times(trainer.pools.places))
            journal.fitted = []

    def _trainer(self, number: int) -> Trainer:
        stage, snapshots, settings = self.stages[number], self.snapshots, self.settings
        if self._pools is None or stage.role is Role.FIT:
            self._pools, scales = None, stage.start.scales if stage.start else None
            self._pools = fill_pools(
                snapshots,
                stage.snapshots,
                self._times,
                self._change.most_noise,
                settings.diffusivity,
                self.device.place,
                scales,
            )
        fit = None if stage.role is Role.FIT else self.journal.outcomes[self._numbers(number)[Role.FIT]]
        viscosity, diffusivity = (self._coefficient(name, stage.role, fit) for name in FLUID)
        seed = settings.seed % 2**48 * len(self.stages) + number
        trainer = Trainer(
            self._pools,
            stage.size,
            (viscosity, diffusivity),
            seed,
            self.device,
            self._partner,
            stage.role is Role.LURED,
        )
        if fit:
            trainer.start_from(fit.window, self._steps_before + fit.facts["steps"])
        elif stage.start:
            trainer.start_from(stage.start, self._steps_before)
        if stage.role is Role.LURED:
            # With fresh multipliers and focus the flow would move, lure or no lure.
            restore(trainer.state(), self.journal.fitted)
        return trainer

    def _coefficient(self, name: str, role: Role, fit: Outcome | None) -> Coefficient:
        given = getattr(self.settings, name)
        if fit is None:
            return Coefficient(getattr(self.course.start, name, None) if given is None else given, given is None)
        freed = role is Role.FREED and not (self.snapshots.steady and name == "diffusivity")
        return Coefficient(fit.facts[name], freed, doubted=freed and given is not None)

    def _numbers(self, number: int) -> dict[Role, int]:
        """The stages of the same window."""
        return {
            stage.role: k for k, stage in enumerate(self.stages) if stage.snapshots == self.stages[number].snapshots
        }

    def _judge(self, number: int, inputs: np.ndarray) -> None:
        """Give a window's fit its uncertainty, now that it has been probed."""
        outcomes, numbers = self.journal.outcomes, self._numbers(number)
        outcomes[numbers[Role.FIT]] = judged(
            {role: outcomes[k] for role, k in numbers.items()}, self.settings, inputs, self.device
        )

    def _budget(self, number: int, taken: int, done: float) -> Budget:
        stage = self.stages[number]
        if self.settings.steps:
            # The steps that were asked for all go to the fits; the probes come on top.
            fitting = sum(other.share for other in self.stages if other.role is Role.FIT)
            return Budget(max(1, round(self.settings.steps * stage.share / fitting)), 0, taken, done)
        windows = sum(other.role is Role.LURED for other in self.stages[number:])
        left = (self.settings.seconds or 0) - self._seconds() - windows * _CLOSING_SECONDS - _EXIT_SECONDS
        return Budget(None, left * stage.share * (1 - done) / max(1 - self._done(number, done), 1e-9), taken, done)

    def _seconds(self) -> float:
        return time.monotonic() - self._origin

    def _done(self, number: int, done: float) -> float:
        return min(sum(stage.share for stage in self.stages[:number]) + self.stages[number].share * done, 1)

    def _observe(self, number: int, trainer: Trainer, budget: Budget, outcome: Outcome) -> None:
        """Note and report how a stage stands after a round."""
        now, scales, facts = Measures(*trainer.balance.latest.tolist()), trainer.pools.scales, outcome.facts
        misfit, speed = now.misfit**0.5, now.velocity**0.5 * scales.speed
        passed = _marks(outcome, budget)
        facts.update(steps=budget.taken, done=budget.done)
        if self.stages[number].role is Role.FIT:
            if _EARLY_SHARE in passed:
                _require_informative(_surveyed(trainer, outcome))
            outcome.trail.extend(trainer.window() for mark in passed if mark in TRAIL)
            if len(facts["history"]) < _HISTORY_ROWS * budget.done:
                row = {"step": budget.taken, "seconds": self._seconds(), "misfit": misfit, "speed": speed}
                facts["history"].append({**row, **now.residuals()})
        done = self._done(number, budget.done)
        total = self.settings.seconds or self._seconds() / done
        self.course.report(Status(done, max(total - self._seconds(), 0), misfit, speed, scales.size))

    def _model(self) -> Model:
        outcomes = self.journal.outcomes
        finished = len(outcomes) == len(self.stages) and not self.journal.state
        record = {
            **self.identity,
            "finished": finished,
            "done": 1.0 if finished else self._done(len(outcomes) - 1, outcomes[-1].facts["done"]),
            "seconds": self._seconds(),
            "device": str(self.device.place),
            "processes": self.device.team.size,
        }
        fits = [outcome for stage, outcome in zip(self.stages, outcomes) if stage.role is Role.FIT]
        return assemble(self.snapshots, self.settings, fits, record)

    def _save(self) -> None:
        if self.course.checkpoint and self.device.team.rank == 0:
            write_checkpoint(self.course.checkpoint, self._model(), self.journal, self.stages)
        self._checkpoint_due = time.monotonic() + self.course.checkpoint_every
