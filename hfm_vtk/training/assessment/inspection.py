"""A close look at a trainer's fit: on data that it never saw, and on more points than a step takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...physics.declarations import State
from ..networks.trainer import Trainer
from ..tuning import checks


def inspect(trainer: Trainer) -> dict[str, Any]:
    """Ready for JSON."""
    generator = torch.Generator(trainer.device.place).manual_seed(0)
    measures, states = zip(*(trainer.look(generator) for _ in range(checks.LOOKS)))
    facts = {"measures": vars(trainer.balance.named(torch.stack(measures).mean(0).tolist()))}
    return facts | trainer.parameters.found() | (_of_the_dye(states) if "dye" in trainer.networks else {})


def _of_the_dye(states: Sequence[State]) -> dict[str, Any]:
    gradient = (
        torch.cat([torch.as_tensor(state.concentration.grad[:, 0]) for state in states], 1).cpu().double().numpy()
    )
    directions = np.linalg.eigvalsh(gradient @ gradient.T)
    return {"dye_isotropy": float(directions[0] / (directions[-1] + 1e-300))}
