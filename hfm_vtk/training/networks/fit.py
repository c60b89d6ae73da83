"""The fit of networks, stage by stage."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from ...core.errors import FileInUse, InputError
from ...model.model import Model
from ...physics.lighting import LIGHTING
from ..assessment.diagnosis import why_not_followed, why_uninformative
from ..assessment.discovery import WHEN_FOUND, Look, discover
from ..assessment.findings import FLUID
from ..assessment.inspection import inspect
from ..assessment.outcome import Outcome, assemble, judged
from ..assessment.uncertainty import at_several_times
from ..course import Status
from ..job import Job
from ..loss.parameters import Setting
from ..runtime.budget import Budget
from ..runtime.checkpoint import Checkpoint, Journal, journal_of, write_checkpoint
from ..runtime.state import copies_of, restore
from ..runtime.worker import Worker
from ..setup.plan import Role, plan_stages
from ..setup.pools import Pools, fill_pools
from ..setup.sizing import default_seconds
from ..setup.timing import true_times
from ..tuning import networks as tuning
from .marks import Marks
from .recovery import Recovery
from .trainer import Trainer


def _inspected(trainer: Trainer, outcome: Outcome) -> Outcome:
    return Outcome(trainer.window(), {**outcome.facts, **inspect(trainer)}, outcome.trail)


class NetworkFit:
    def __init__(self, job: Job, worker: Worker, resumed: Checkpoint | None) -> None:
        self.job, snapshots, settings, course, device = job, job.snapshots, job.settings, job.course, job.device
        if not settings.steps and not settings.seconds:
            seconds = default_seconds(int(snapshots.counts.sum()), snapshots.dimension, device.is_gpu)
            settings = replace(settings, seconds=seconds)
        self.snapshots, self.settings, self.course, self.device = snapshots, settings, course, device
        self.stages = plan_stages(snapshots, job.change, settings, device.is_gpu, course.start)
        self.journal, self._worker = Journal(), worker
        if resumed:
            self.journal, self.stages = journal_of(resumed, self.stages)
        self._started_with = course.start.parameters if course.start else {}
        earlier = [*(outcome.facts for outcome in self.journal.outcomes), self._started_with]
        self._turn_on(
            [name for name in WHEN_FOUND if any(name in own or name in own.get("found", ()) for own in earlier)]
        )
        if LIGHTING in job.problem.effects and not (resumed and "gamma" not in resumed.model.parameters):
            self._turn_on(["gamma"])
        self._checkpoint_due = time.monotonic() + min(course.checkpoint_every, 2)
        self._times = true_times(snapshots) if snapshots.has_scalar else snapshots.times
        self._steps_before = course.start.record["steps"] // len(course.start.windows) if course.start else 0
        self._follows_dye = snapshots.has_scalar and not snapshots.steady
        self._pools: Pools | None = None
        # Only seconds that the user gave include the reading.
        self._origin = (course.started if job.settings.seconds else time.monotonic()) - self.journal.seconds

    def _turn_on(self, names: list[str]) -> None:
        self.job = self.job.with_found({name: WHEN_FOUND[name] for name in names})

    def run(self, stop: Event) -> Model:
        for number in range(len(self.journal.outcomes) - self.journal.under_way, len(self.stages)):
            self._run_stage(number, stop)
            if self.journal.under_way:
                self._save()
                break
        return self._model()

    def _run_stage(self, number: int, stop: Event) -> None:
        """Adds the stage's outcome to the journal, and the trainer's state too if it is stopped on the way."""
        stage, journal = self.stages[number], self.journal
        trainer = self._trainer(number, journal.outcomes[number].facts if journal.under_way else self._started_with)
        outcome = Outcome(trainer.window(), {"steps": 0, "done": 0.0, "history": []}, [])
        if journal.under_way:
            outcome = journal.outcomes[number]
            self._go_on(trainer, journal.state, outcome)
        budget = self._budget(number, outcome.facts["steps"], outcome.facts["done"])
        recovery = Recovery(trainer, outcome.facts.get("setbacks", 0))
        while budget.done < 1:
            rate, count = budget.next_round(stage.size.round)
            if stage.role is Role.FIT:
                trainer.hold_while_forming(budget.taken, budget.done)
            trainer.run_round(rate * recovery.caution, budget.taken, count)
            budget.spend(count)
            due = bool(self.course.checkpoint) and time.monotonic() > self._checkpoint_due
            budget.done, stopped, saving = self.device.group.greatest(budget.done, stop.is_set(), due)
            marks = Marks.passed(outcome.facts["steps"], outcome.facts["done"], budget)
            recovery.check(thoroughly=bool(stopped or saving or budget.done >= 1 or any(marks)))
            outcome.facts["setbacks"] = recovery.setbacks
            self._observe(number, trainer, budget, outcome, marks)
            if marks.discovery and stage.role is Role.FIT and self._follows_dye and not self.snapshots.views:
                trainer = self._with_discoveries(number, trainer, outcome.facts)
                recovery = Recovery(trainer, recovery.setbacks)
            if stopped or saving:
                journal.outcomes[number:] = [_inspected(trainer, outcome)]
                journal.under_way, journal.state = True, copies_of(trainer.state())
                if stopped:
                    return
                self._save()
        journal.under_way, journal.state = False, {}
        journal.outcomes[number:] = [_inspected(trainer, outcome)]
        if stage.role is Role.FIT:
            journal.fitted = copies_of(trainer.state())
            journal.outcomes[number].facts["undetermined"] = self._why_undetermined(journal.outcomes[number])
        elif stage.role is Role.PERTURBED:
            self._judge(number, at_several_times(trainer.pools.places))
            journal.fitted = {}

    def _why_undetermined(self, fit: Outcome) -> str | None:
        cause = why_uninformative(fit.facts, diffusivity_is_given=self.settings.diffusivity is not None)
        return cause or (why_not_followed(self.job.change, fit.sizes) if self._follows_dye else None)

    def _with_discoveries(self, number: int, trainer: Trainer, facts: dict[str, Any]) -> Trainer:
        values = self.job.settings.values(trainer.problem.parameters, trainer.parameters.found())
        looks = [Look(*own) for own in facts.get("looks", ())]
        found, look = discover(trainer, self.snapshots.region, values, facts["steps"], looks)
        facts["looks"] = [*looks, look]
        if not found:
            return trainer
        facts["found"] = [*facts.get("found", ()), *found]
        self._turn_on(found)
        following = self._trainer(number, values)
        following.take_over(trainer)
        return following

    def _trainer(self, number: int, earlier: dict[str, Any]) -> Trainer:
        """`earlier` has the values from which inferred parameters start."""
        stage, snapshots, settings = self.stages[number], self.snapshots, self.settings
        if self._pools is None or stage.role is Role.FIT:
            self._pools, scales = None, stage.start.scales if stage.start else None
            begun = time.monotonic()
            self._pools = fill_pools(
                snapshots,
                stage.snapshots,
                self._times,
                self.job.change.most_noise,
                settings.diffusivity,
                self.device.place,
                scales,
            )
            self._origin += 0 if self.job.settings.seconds else time.monotonic() - begun
        fit = None if stage.role is Role.FIT else self.journal.outcomes[self._numbers(number)[Role.FIT]]
        problem = self.job.problem
        chosen = {name: self._setting(name, stage.role, fit, earlier) for name in problem.parameters}
        seed = settings.seed % 2**48 * len(self.stages) + number
        perturbed = stage.role is Role.PERTURBED
        trainer = Trainer(problem, self._pools, stage.size, chosen, seed, self.device, self._worker, perturbed)
        if fit:
            trainer.start_from(fit.window, self._steps_before + fit.facts["steps"])
        elif stage.start:
            trainer.start_from(stage.start, self._steps_before)
        if perturbed and self.journal.fitted:
            # With fresh multipliers and sampling the flow would move, perturbed or not.
            self._restore(trainer, self.journal.fitted)
        return trainer

    def _go_on(self, trainer: Trainer, state: dict[str, np.ndarray], outcome: Outcome) -> None:
        if state:
            trainer.adopt(outcome.window)
            self._restore(trainer, state)
        else:
            trainer.start_from(outcome.window, self._steps_before)

    def _restore(self, trainer: Trainer, state: dict[str, np.ndarray]) -> None:
        try:
            restore(trainer.state(), state)
        except ValueError as error:
            raise InputError(
                f"The checkpoint {self.course.checkpoint} is damaged. Give it as --start in place of --resume."
            ) from error

    def _setting(self, name: str, role: Role, fit: Outcome | None, earlier: dict[str, Any]) -> Setting:
        given = self.job.settings.value(name)
        if fit is None:
            return Setting(earlier.get(name) if given is None else given, given is None)
        doubted = role is Role.FREED and name in FLUID and not (self.snapshots.steady and name == "diffusivity")
        freed = doubted or (role is Role.FREED and given is None)
        return Setting(fit.facts.get(name, given), freed, doubted=doubted and given is not None)

    def _numbers(self, number: int) -> dict[Role, int]:
        """The stages of the same window."""
        return {
            stage.role: k for k, stage in enumerate(self.stages) if stage.snapshots == self.stages[number].snapshots
        }

    def _judge(self, number: int, inputs: np.ndarray) -> None:
        """Give a window's fit its uncertainty, now that it has been probed."""
        outcomes, numbers = self.journal.outcomes, self._numbers(number)
        outcomes[numbers[Role.FIT]] = judged({role: outcomes[k] for role, k in numbers.items()}, self.job, inputs)

    def _budget(self, number: int, taken: int, done: float) -> Budget:
        stage = self.stages[number]
        if self.settings.steps:
            # The steps that were asked for all go to the fits; the probes come on top.
            fitting = sum(other.share for other in self.stages if other.role is Role.FIT)
            return Budget(max(1, round(self.settings.steps * stage.share / fitting)), 0, taken, done)
        windows = sum(other.role is Role.PERTURBED for other in self.stages[number:])
        left = (self.settings.seconds or 0) - self._seconds() - windows * tuning.CLOSING_SECONDS - tuning.EXIT_SECONDS
        return Budget(None, left * stage.share * (1 - done) / max(1 - self._done(number, done), 1e-9), taken, done)

    def _seconds(self) -> float:
        return time.monotonic() - self._origin

    def _done(self, number: int, done: float) -> float:
        return min(sum(stage.share for stage in self.stages[:number]) + self.stages[number].share * done, 1)

    def _observe(self, number: int, trainer: Trainer, budget: Budget, outcome: Outcome, marks: Marks) -> None:
        """Note and report how a stage stands after a round."""
        now, scales, facts = trainer.balance.named(trainer.balance.latest.tolist()), trainer.pools.scales, outcome.facts
        misfit, speed = now.misfit**0.5, now.velocity**0.5 * scales.speed
        facts.update(steps=budget.taken, done=budget.done)
        if self.stages[number].role is Role.FIT:
            outcome.trail.extend(trainer.window() for _ in range(marks.trail))
            if len(facts["history"]) < tuning.HISTORY_ROWS * budget.done:
                row = {"step": budget.taken, "seconds": self._seconds(), "misfit": misfit, "speed": speed}
                facts["history"].append({**row, **now.residuals()})
        done = self._done(number, budget.done)
        total = self.settings.seconds or self._seconds() / done
        self.course.report(Status(done, max(total - self._seconds(), 0), misfit, speed, scales.size))

    def _model(self) -> Model:
        outcomes = self.journal.outcomes
        finished = len(outcomes) == len(self.stages) and not self.journal.under_way
        record = self.job.record(finished, self._done(len(outcomes) - 1, outcomes[-1].facts["done"]), self._seconds())
        fits = [outcome for stage, outcome in zip(self.stages, outcomes) if stage.role is Role.FIT]
        return assemble(self.job, fits, record)

    def _save(self) -> None:
        if self.course.checkpoint and self.device.group.rank == 0:
            with suppress(FileInUse):  # The next one will do.
                write_checkpoint(self.course.checkpoint, self._model(), self.journal, self.stages)
        self._checkpoint_due = time.monotonic() + self.course.checkpoint_every
