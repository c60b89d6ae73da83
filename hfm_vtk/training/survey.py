"""A close look at a trainer's fit: on samples that it never saw, and on more points than a step takes."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from .measures import Measures
from .trainer import Trainer

_LOOKS = 24


def survey(trainer: Trainer) -> dict[str, Any]:
    """Ready for JSON."""
    generator = torch.Generator(trainer.device.place).manual_seed(0)
    measures, gradients = zip(*(trainer.look(generator) for _ in range(_LOOKS)))
    gradient = torch.cat(gradients, 1).cpu().double().numpy()
    directions = np.linalg.eigvalsh(gradient @ gradient.T)
    scales = trainer.pools.scales
    viscosity, diffusivity = (value * scales.diffusion for value in trainer.fluid.values.tolist())
    return {
        "measures": Measures(*torch.stack(measures).mean(0).tolist())._asdict(),
        "dye_isotropy": float(directions[0] / (directions[-1] + 1e-300)),
        "viscosity": viscosity,
        "diffusivity": diffusivity,
    }
