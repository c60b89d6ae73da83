"""A close look at a trainer's fit: on samples that it never saw, and on more points than a step takes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch

from ..core.equations import residual
from .measures import Measures, measure
from .trainer import Trainer

_BATCHES, _POINTS, _SAMPLES = 16, 512, 1024


class Survey(NamedTuple):
    facts: dict[str, Any]  # ready for JSON
    inputs: np.ndarray  # (n, 1 + d)
    unexplained: np.ndarray  # (n,): the squared speed at which the dye's contours stray from the flow


@torch.no_grad()
def survey(trainer: Trainer) -> Survey:
    pools, loss, generator = trainer.pools, trainer.loss, torch.Generator(trainer.device.place).manual_seed(0)
    inputs = pools.places.draw((_BATCHES, _POINTS), generator).inputs
    held_out = pools.held_out.draw((_BATCHES, _SAMPLES), generator)
    measures, slopes, strays = [], [], []
    for batch, points in enumerate(inputs):
        samples = held_out._make(part[batch] for part in held_out)
        dye, flow = trainer.dye.forward(samples.inputs, points), trainer.flow.forward(points[:0], points)
        equations, c, u = loss.equations(dye.carried, flow.carried, loss.fluid.values)
        measures.append(torch.stack(measure(trainer.misfit(dye.plain, samples), equations, c, u)))
        slopes.append(c.grad[:, 0])
        strays.append(residual(equations.transport)[0])
    gradient, stray = (torch.cat(parts, -1).cpu().double().numpy() for parts in (slopes, strays))
    steepness, directions = (gradient**2).sum(0), np.linalg.eigvalsh(gradient @ gradient.T)
    scales = pools.scales
    viscosity, diffusivity = (value * scales.diffusion for value in loss.fluid.values.tolist())
    facts = {
        "measures": Measures(*torch.stack(measures).mean(0).tolist())._asdict(),
        "dye_isotropy": float(directions[0] / (directions[-1] + 1e-300)),
        "viscosity": viscosity,
        "diffusivity": diffusivity,
    }
    unexplained = stray**2 / (steepness + steepness.mean() + 1e-300)
    return Survey(facts, inputs.flatten(0, 1).cpu().numpy(), unexplained)
