"""The fit on a grid, round by round. All tiles go through the levels together, so there is always a whole flow."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import asdict, replace
from threading import Event
from typing import Any

import numpy as np
import torch

from ...core.errors import FileInUse, InputError
from ...model.archive import reporting_damage, write_archive
from ...model.model import Model
from ...model.mosaic import Mosaic
from ...model.tile import Tile
from ..assessment.findings import FLUID, Finding, summed_up
from ..course import Status
from ..job import Job
from ..runtime.checkpoint import Checkpoint, other_plan
from ..setup.plan import require_same_cover
from ..tuning import grid as tuning
from ..tuning.grid import LEVELS
from .assembly import mosaics
from .forces import forces_of
from .judgement import findings_of, why_undetermined
from .raster import Raster
from .rounds import Allowance, Standing, at_rest, run_round, with_pressure, with_rival
from .tiling import Clip, clip_of, cut_into_boxes, fullest


class GridFit:
    def __init__(self, job: Job, raster: Raster, resumed: Checkpoint | None) -> None:
        self.job, self.raster, snapshots, settings, course = job, raster, job.snapshots, job.settings, job.course
        self.snapshots, self.settings, self.course, self.device = snapshots, settings, course, job.device
        self._size = snapshots.region.size(snapshots.times[len(snapshots) // 2])
        self.boxes, self._origin = cut_into_boxes(raster.times / raster.interval, raster.fluid.shape), course.started
        beginnings = [at_rest(raster, box, settings) for box in self.boxes]
        self.tiles, self.standings = [tile for tile, _ in beginnings], [standing for _, standing in beginnings]
        self._forces = forces_of(job.problem, settings, raster)
        self.history: dict[str, list[float]] = {}
        self._fullest = fullest(raster, self.boxes)
        if resumed:
            self._resume(resumed)
        elif course.start:
            self._start_from(course.start)
        self._interval = min(course.checkpoint_every, tuning.FIRST_CHECKPOINT)
        self._checkpoint_due, self._done, self._latest = time.monotonic() + self._interval, 0.0, (0.0, 0.0)

    def run(self, stop: Event) -> Model:
        group = self.device.group
        while sweep := self._sweep():
            batch, turns = sweep[: group.size], math.ceil(len(sweep) / group.size)
            due = bool(self.course.checkpoint) and time.monotonic() > self._checkpoint_due
            spent, saving = group.greatest(self._seconds(), due)
            allowance = (self._seconds_for_rounds() - spent) / turns
            if (
                allowance < tuning.LEAST_ROUND * self.standings[batch[0]].setup_seconds
                and self.standings[batch[0]].rounds
            ):
                break
            if saving and self._findings():
                self._save()
            own = self._round(batch[group.rank], allowance, stop) if group.rank < len(batch) else None
            stopped = group.greatest(stop.is_set())[0]
            # A round that was cut short is dropped, so that a fit goes on exactly as if it had not been stopped.
            if not stopped or not self._findings():
                for number, outcome in zip(batch, group.gather(own)):
                    self.tiles[number], self.standings[number] = outcome
                self._observe(sweep_ended=turns == 1)
            if stopped:
                return self._save()
        return self._model(finished=True)

    def _sweep(self) -> list[int]:
        """The tiles that are furthest behind."""
        rounds = {k: standing.rounds for k, standing in enumerate(self.standings) if not standing.settled}
        fewest = min(rounds.values(), default=0)
        return [k for k, count in rounds.items() if count == fewest]

    def _seconds_for_rounds(self) -> float:
        closing = (
            tuning.CLOSING_STEPS * sum(standing.step_seconds for standing in self.standings) / self.device.group.size
        )
        return (
            (self.settings.seconds or math.inf)
            - closing
            - tuning.EXIT_SECONDS
            - self.raster.frames.nbytes / tuning.SAVED_BYTES
        )

    def _clip(self, number: int) -> Clip:
        return clip_of(self.raster, self.boxes[number], self.device.place, self._forces)

    def _round(self, number: int, allowance: float, stop: Event) -> tuple[Tile, Standing]:
        settings, standing, clip = self.settings, self.standings[number], self._clip(number)
        deadline = time.monotonic() + allowance - tuning.AFTER_STEPS * standing.setup_seconds
        # Thin plumes form long after the rest of the flow has settled.
        patient = settings.seconds or settings.steps or clip.forces.lift
        thorough = patient and len(clip.times) >= tuning.THOROUGH_FRAMES
        allowed = Allowance(
            infer_viscosity=settings.viscosity is None,
            infer_diffusivity=settings.diffusivity is None,
            tolerance=tuning.SETTLED_IN_BUDGET if thorough else tuning.SETTLED,
            step_share=min((settings.steps or math.inf) / tuning.USUAL_STEPS, 1),
            most_steps=settings.steps or math.inf,
        )

        def go_on() -> bool:
            self._report()
            return not stop.is_set() and time.monotonic() < deadline

        with torch.no_grad():
            tile, standing = run_round(clip, self.tiles[number], standing, allowed, go_on)
            suspect = standing.sharp and not standing.rival and standing.transport > tuning.SUSPECT
            if suspect and settings.viscosity and number == self._fullest:
                standing = with_rival(clip, tile, standing, allowed, go_on)
        return tile, standing

    def _seconds(self) -> float:
        return time.monotonic() - self._origin

    def _findings(self) -> list[Finding]:
        return findings_of(self.standings, self.raster, self.settings)

    def _summed_up(self, finished: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        return summed_up(self._findings(), self.job.problem, self.settings, self._size, finished)

    def _steps(self) -> int:
        return max(standing.steps for standing in self.standings)

    def _observe(self, sweep_ended: bool) -> None:
        # The sum goes through all tiles, so it is not taken after each one's round.
        if sweep_ended or not self._done:
            self._note(self._summed_up(finished=False)[1], in_history=sweep_ended or not self.history)
        work = np.cumsum([0] + [level.steps * level.cutoff**2 + tuning.SETUP_WORK for level in LEVELS])
        shares = [
            1 if own.settled else (work[own.level] + tuning.REPEAT_WORK * own.repeats) / work[-1]
            for own in self.standings
        ]
        self._done = max(self._done, float(np.mean(shares)))
        self._report()

    def _note(self, facts: dict[str, Any], in_history: bool) -> None:
        self._latest = facts["misfit"], facts["speed"]
        if in_history:
            row = {
                "step": self._steps(),
                "seconds": self._seconds(),
                "misfit": facts["misfit"],
                "speed": facts["speed"],
            }
            for name, value in {**row, **facts["residuals"]}.items():
                self.history.setdefault(name, []).append(value)

    def _progress(self) -> float:
        by_steps = self._steps() / (self.settings.steps or math.inf)
        return min(max(self._done, by_steps, self._seconds() / (self.settings.seconds or math.inf)), 0.99)

    def _report(self) -> None:
        if self._done:
            done = self._progress()
            left = min(self._seconds() / done, self.settings.seconds or math.inf) - self._seconds()
            self.course.report(Status(done, max(left, 0), *self._latest, self._size))

    def _model(self, finished: bool) -> Model:
        group = self.device.group
        stale = [k for k, standing in enumerate(self.standings) if not standing.has_pressure]
        own = {
            k: with_pressure(self._clip(k), self.tiles[k], self.standings[k]) for k in stale[group.rank :: group.size]
        }
        for solved in group.gather(own):
            for number, outcome in solved.items():
                self.tiles[number], self.standings[number] = outcome
        windows = mosaics(self.raster, self.boxes, self.tiles)
        parameters, found = self._summed_up(finished)
        cause = why_undetermined(self.standings, self.tiles, self.job.change) if finished else None
        record = {
            **self.job.record(finished, self._progress(), self._seconds()),
            "steps": self._steps(),
            "windows": len(windows),
            "tiles": len(self.tiles),
            "undetermined": [{"span": list(self.snapshots.region.time_span), "cause": cause}] if cause else [],
            **found,
        }
        return Model(
            self.snapshots.region, self.snapshots.times, windows, parameters, record=record, history=self.history
        )

    def _save(self) -> Model:
        begun, model = time.monotonic(), self._model(finished=False)
        if self.course.checkpoint and self.device.group.rank == 0:
            header, arrays = model.to_archive()
            header["journal"] = {"standings": list(map(asdict, self.standings))}
            with suppress(FileInUse):  # The next one will do.
                write_archive(self.course.checkpoint, header, arrays)
        # Early checkpoints come quickly, since they show the flow as it forms.
        self._interval = min(2 * self._interval, self.course.checkpoint_every)
        self._checkpoint_due = time.monotonic() + max(self._interval, (time.monotonic() - begun) / tuning.SAVING_SHARE)
        return model

    def _resume(self, checkpoint: Checkpoint) -> None:
        path, model, header, _ = checkpoint
        with reporting_damage(path):
            stored = header["journal"].get("standings", [])
            if len(stored) != len(self.boxes):
                raise other_plan(path)
            self.standings = [Standing(**own) for own in stored]
        self.tiles, self.history = _tiles_of(model), model.history
        self._origin -= model.record["seconds"]

    def _start_from(self, model: Model) -> None:
        require_same_cover(model, self.snapshots)
        tiles = _tiles_of(model)
        if [tile.modes.size for tile in tiles] != [tile.modes.size for tile in self.tiles]:
            raise InputError("The --start model is of other pixels than the data has. Give the data of its fit.")
        self.tiles = tiles
        for k, tile in enumerate(tiles):
            level = min(sum(own.cutoff < tile.modes.cutoff for own in LEVELS), len(LEVELS) - 1)
            inferred = {
                name: model.parameters[name] / self.raster.diffusion
                for name in FLUID
                if self.settings.value(name) is None
            }
            self.standings[k] = replace(
                self.standings[k], level=level, speed=model.record["speed"] / self.raster.speed, **inferred
            )


def _tiles_of(model: Model) -> list[Tile]:
    return [tile for window in model.windows if isinstance(window, Mosaic) for tile in window.tiles]
