"""A close look at a trainer's fit: on data that it never saw, and on more points than a step takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...physics.declarations import State
from ...physics.operators import advection, residual
from ..networks.trainer import Trainer
from ..tuning import checks


def inspect(trainer: Trainer) -> dict[str, Any]:
    """Ready for JSON."""
    generator = torch.Generator(trainer.device.place).manual_seed(0)
    measures, states = zip(*(trainer.look(generator) for _ in range(checks.LOOKS)))
    facts: dict[str, Any] = {"measures": vars(trainer.balance.named(torch.stack(measures).mean(0).tolist()))}
    facts["acceleration"] = float(np.mean([_mean_square_acceleration(state) for state in states]))
    if "dye" in trainer.networks:
        facts |= _of_the_dye(states) | {"diffusivity_error": _diffusivity_error(trainer, states)}
    return facts | trainer.parameters.found()


def _diffusivity_error(trainer: Trainer, states: Sequence[State]) -> float:
    """What to add to it, in the user's units, if that alone would remove most of transport's residual. Otherwise 0."""
    misses = np.concatenate([_numbers(residual(trainer.problem.terms(own)["transport"].values())[0]) for own in states])
    curvature = np.concatenate([_numbers(own.concentration.lap[0]) for own in states])
    change = misses @ curvature / (curvature @ curvature + 1e-300)
    explains = change * (misses @ curvature) > checks.MOSTLY_DIFFUSION * (misses @ misses)
    return float(change * trainer.pools.scales.diffusion) if explains else 0.0


def _numbers(values: Any) -> np.ndarray:
    return torch.as_tensor(values).cpu().double().numpy()


def _mean_square_acceleration(state: State) -> float:
    u = state.velocity
    return float(np.square(_numbers(u.dt + advection(u.value, u.grad))).sum(0).mean())


def _of_the_dye(states: Sequence[State]) -> dict[str, Any]:
    dyes = [state.concentration for state in states]
    gradient = np.concatenate([_numbers(dye.grad[:, 0]) for dye in dyes], 1)
    directions = np.linalg.eigvalsh(gradient @ gradient.T)
    change, curvature = np.concatenate([[_numbers(dye.dt[0]), _numbers(dye.lap[0])] for dye in dyes], 1)
    explained = max(change @ curvature, 0) ** 2 / ((change @ change) * (curvature @ curvature) + 1e-300)
    return {
        "dye_isotropy": float(directions[0] / (directions[-1] + 1e-300)),
        "beyond_diffusion": float(max(1 - explained, 0) ** 0.5),  # of the dye's change, at the best diffusivity
    }
