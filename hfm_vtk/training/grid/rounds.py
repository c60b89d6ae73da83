"""One round of a tile: follow the dye by the flow so far, improve the flow, and choose the next level."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from ...fields.modes import Modes, planes
from ...model.tile import Tile
from ..assessment.measures import Measures
from ..optimisers.lbfgs import descend
from ..settings import Settings
from ..tuning import grid as tuning
from ..tuning.grid import LEVELS
from .assessment import assess, fineness, mean_square
from .evidence import TINY, Transport, gather, mean_of, weigh
from .objective import Objective, Sizes
from .pressure import solve_pressure
from .raster import Raster
from .tiling import Box, Clip
from .tools.flow import Flow
from .tools.products import tensor
from .tracks import follow


@dataclass(frozen=True)
class Standing:
    """All that a tile's fit has to remember beside its flow, in pixels and frames. It is ready for JSON."""

    level: int  # of the next round
    viscosity: float
    diffusivity: float
    blur: float = LEVELS[0].blur  # the most that the next round needs
    speed: float | None = None
    rounds: int = 0
    repeats: int = 0  # of this level
    steps: int = 0
    sharp: bool = False  # whether a round has seen the frames unblurred
    settled: bool = False
    has_pressure: bool = True
    setup_seconds: float = 0.0  # of the last round, outside its steps
    step_seconds: float = 0.0
    findings: dict[str, Any] = field(default_factory=dict)
    other_diffusivity: float | None = None  # that explains the dye better than the given one
    rival: tuple[float, float] | None = None  # the viscosity that a free fit found, and its transport residual

    @property
    def transport(self) -> float:
        return Measures(**self.findings["measures"]).residuals()["transport"]


@dataclass(frozen=True)
class Allowance:
    """What a round is allowed."""

    infer_viscosity: bool
    infer_diffusivity: bool
    tolerance: float  # the movement, against the speed, at which a tile is settled
    step_share: float  # of each level's steps
    most_steps: float  # of all rounds together


def at_rest(raster: Raster, box: Box, settings: Settings) -> tuple[Tile, Standing]:
    """A tile before its fit, at the first level whose blur leaves it a picture."""
    size, duration = box.size, float(np.ptp(raster.times[box.frames])) / raster.interval
    level = next((k for k, own in enumerate(LEVELS) if own.blur * tuning.LEAST_BLURS <= max(size)), len(LEVELS) - 1)
    modes = Modes(size, tuning.MARGIN[len(size)], LEVELS[level].cutoff, duration, 1)
    pressure = np.zeros(modes.shape, np.float32)
    unknown = np.full((2, *[4] * len(size)), np.log(max(size)), np.float16)
    stream = np.stack([pressure for _ in planes(len(size))])
    viscosity, diffusivity = ((value or 0) / raster.diffusion for value in (settings.viscosity, settings.diffusivity))
    empty = bool(raster.fluid[box.pixels].sum() < tuning.LEAST_FLUID)
    tile = Tile(box.corner, modes, stream, np.zeros((4, len(size)), np.float32), pressure, unknown)
    return tile, Standing(level, viscosity, diffusivity, settled=empty)


def _flow_of(tile: Tile, device: torch.device) -> Flow:
    return Flow(tile.modes, tensor(tile.stream, device), tensor(tile.mean, device))


def with_pressure(clip: Clip, tile: Tile, standing: Standing) -> tuple[Tile, Standing]:
    factor = standing.findings[clip.forces.unknown] if clip.forces.unknown else 1
    pressure = solve_pressure(clip, _flow_of(tile, clip.frames.device), standing.viscosity, factor)
    return replace(tile, pressure=pressure.cpu().numpy()), replace(standing, has_pressure=True)


def run_round(
    clip: Clip, tile: Tile, standing: Standing, allowed: Allowance, go_on: Callable[[], bool]
) -> tuple[Tile, Standing]:
    """`go_on` is asked after each step."""
    begun, level, before = time.monotonic(), LEVELS[standing.level], _flow_of(tile, clip.frames.device)
    blur = min(level.blur, standing.blur)
    sharp = blur < tuning.SHARP
    tracks = follow(clip, before, standing.speed, blur)
    transport = weigh(clip, tracks, None if allowed.infer_diffusivity else standing.diffusivity, blur)
    diffusivity = transport.diffusivity if allowed.infer_diffusivity else standing.diffusivity
    speed = (mean_square(clip, before) + transport.noise + 1e-12) ** 0.5
    wave = fineness(clip, before)
    cutoff = max(min(level.cutoff, tuning.HEADROOM * wave), before.modes.cutoff)
    flow = before.on(_modes(before.modes, cutoff, speed, len(tracks.times), len(clip.times)))
    evidence = gather(clip, transport, flow)

    growth = tuning.REPEAT_GROWTH**standing.repeats
    stiffness = min(level.stiffness * growth, LEVELS[-1].stiffness)
    sizes = Sizes(transport.noise, speed, wave, stiffness)
    objective = Objective(clip, flow, evidence, sizes, standing.viscosity, allowed.infer_viscosity)
    steps, stepping = 0, time.monotonic()
    wanted = min(max(level.steps, tuning.SHARP_STEPS * sharp) * growth, LEVELS[-1].steps)
    most = min(math.ceil(wanted * allowed.step_share), allowed.most_steps - standing.steps)
    for _ in descend(objective, objective.position):
        steps += 1
        if steps >= most or not go_on():
            break
    stepping = time.monotonic() - stepping
    found, viscosity = objective.result()
    viscosity = max(viscosity, tuning.LEAST_VISCOSITY)

    power = mean_square(clip, found)
    assessment = assess(clip, transport, flow, found, power, objective.momentum, (viscosity, diffusivity))
    findings = {**assessment._asdict(), "measures": vars(assessment.measures)}
    movement = (mean_square(clip, found, flow) / (power + TINY)) ** 0.5
    stream, mean = found.stream.cpu().numpy(), found.mean.cpu().numpy()
    tile = Tile(tile.corner, found.modes, stream, mean, np.zeros_like(stream[0]), findings.pop("uncertainty"))
    if clip.forces.unknown:
        findings[clip.forces.unknown] = objective.momentum.factor
    findings.update(movement=movement, unexplained=transport.noise**0.5 / speed)
    return tile, replace(
        _next_level(standing, findings, blur, speed, allowed, standing.steps + steps),
        viscosity=viscosity if allowed.infer_viscosity else standing.viscosity,
        diffusivity=diffusivity,
        speed=(power + 1e-12) ** 0.5,
        rounds=standing.rounds + 1,
        sharp=sharp,
        has_pressure=False,
        setup_seconds=time.monotonic() - begun - stepping,
        step_seconds=stepping / (steps + 1),
        findings=findings,
        other_diffusivity=_other_diffusivity(transport, diffusivity) if sharp else None,
    )


def _next_level(
    standing: Standing, findings: dict[str, Any], blur: float, speed: float, allowed: Allowance, steps: int
) -> Standing:
    last, spent = standing.level == len(LEVELS) - 1, standing.repeats >= tuning.MOST_REPEATS
    movement, unexplained = findings["movement"], findings["unexplained"]
    again = last or (movement > float(np.clip(2 * unexplained, *tuning.UNSETTLED)) and not spent)
    # Standing still counts only if finer waves have just been let in, or there are none left.
    converged = standing.sharp and movement < allowed.tolerance and (last or not standing.repeats)
    needed = tuning.BLUR_PER_SLIP * unexplained * max(speed, tuning.TRAVEL)
    return replace(
        standing,
        level=standing.level + (not again),
        repeats=standing.repeats + 1 if again else 0,
        blur=min([blur, *(own.blur for own in LEVELS if max(own.blur, tuning.SHARP_REACH) > needed)]),
        steps=steps,
        settled=converged or (last and (spent or findings["lost"])) or steps >= allowed.most_steps,
    )


def _modes(modes: Modes, cutoff: float, speed: float, runs: int, frames: int) -> Modes:
    """The splines in time have to follow the shortest wave as the flow carries it past."""
    intervals = max(modes.duration * speed * cutoff * tuning.PACE, runs / 2)
    return replace(modes, cutoff=cutoff, intervals=math.ceil(min(intervals, tuning.MOST_PACE * (frames - 1))))


def _other_diffusivity(transport: Transport, given: float) -> float | None:
    weight, misfit = transport.weight, transport.residual
    other = misfit + (given - transport.diffusivity) * transport.laplacian
    better = mean_of(other, other * weight) < tuning.BETTER_DIFFUSIVITY**2 * mean_of(misfit, misfit * weight)
    return transport.diffusivity if better else None


def with_rival(clip: Clip, tile: Tile, standing: Standing, allowed: Allowance, go_on: Callable[[], bool]) -> Standing:
    """Tries a free viscosity. One that is far too large holds the flow so tightly that it has to start from none."""
    rival, free = replace(standing, viscosity=0.0), replace(allowed, infer_viscosity=True, most_steps=math.inf)
    for _ in range(tuning.RIVAL_ROUNDS):
        if go_on():
            tile, rival = run_round(clip, tile, replace(rival, level=standing.level, repeats=0), free, go_on)
    return replace(standing, rival=(rival.viscosity, rival.transport))
