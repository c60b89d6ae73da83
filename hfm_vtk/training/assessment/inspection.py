"""A close look at a trainer's fit: on data that it never saw, and on more points than a step takes."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from ..networks.trainer import Trainer
from ..tuning.checks import LOOKS


def inspect(trainer: Trainer) -> dict[str, Any]:
    """Ready for JSON."""
    generator = torch.Generator(trainer.device.place).manual_seed(0)
    measures, states = zip(*(trainer.look(generator) for _ in range(LOOKS)))
    gradient = (
        torch.cat([torch.as_tensor(state.concentration.grad[:, 0]) for state in states], 1).cpu().double().numpy()
    )
    directions = np.linalg.eigvalsh(gradient @ gradient.T)
    return {
        "measures": vars(trainer.balance.named(torch.stack(measures).mean(0).tolist())),
        "dye_isotropy": float(directions[0] / (directions[-1] + 1e-300)),
        **trainer.parameters.found(),
    }
