"""How wrong the velocity is likely to be, place by place.

Most of a fit's error is bias, which a second seed would share. It shows in other ways: in how far the flow still moved
late in the training, in how far it gives way to a weak lure, in how far it moves if the data prefers another fluid, and
in the dye's motion that it leaves unexplained. A small network smooths their sum into a field.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import torch

from ..core.equations import Jet, carried_terms, evenly_lit, residual
from ..core.network import Derivatives, blocks_of, propagate
from ..model.window import Window
from .backend import Device
from .network import Network, Outputs, Round, random_layers

TRAIL = tuple(k / 20 for k in range(4, 20))  # how far the fit has come when its flow is noted
# How much of each movement is the fit's own error, as measured on flows with a known answer.
TRAIL_SHARE, LURE_SHARE = 1.0, 1.5
_HIDDEN, _FREQUENCY = (24, 24), 1.5
_ROUNDS, _ROUND, _BATCH, _RATE = 20, 10, 512, 0.02


def squared_errors(
    fit: Window, trail: list[Window], lured: Window, rival: Window | None, inputs: np.ndarray, diffusivity: float
) -> np.ndarray:
    """A rough squared error at each of these points, in the networks' units."""
    velocity = propagate(fit.networks["flow"], inputs).T[:-1].astype(float)

    def away(other: Window) -> np.ndarray:
        return ((propagate(other.networks["flow"], inputs).T[:-1] - velocity) ** 2).sum(0)

    unsettled = np.mean([away(window) for window in trail], 0)
    squares = (
        TRAIL_SHARE**2 * unsettled
        + LURE_SHARE**2 * away(lured)
        + _unexplained(fit, velocity, inputs, diffusivity)
        + 1e-30
    )
    return squares + away(rival) if rival else squares


def _unexplained(fit: Window, velocity: np.ndarray, inputs: np.ndarray, diffusivity: float) -> np.ndarray:
    """The squared speed at which the dye's contours stray from the flow."""
    scales = fit.scales

    def jet(network: str, shown: np.ndarray | int = 1) -> Jet:
        derivatives = Derivatives(scales.directions * shown, scales.dimension)
        stack = propagate(fit.networks[network], inputs * shown, derivatives)
        return Jet.of(blocks_of(stack, scales.dimension + 3).swapaxes(1, 2))

    dye = jet("dye")
    if "lighting" in fit.networks:
        dye = evenly_lit(dye, jet("lighting", scales.timeless), scales.black)
    steepness = (dye.grad**2).sum((0, 1))
    stray = residual(carried_terms(dye, velocity, diffusivity / scales.diffusion))[0]
    return stray**2 / (steepness + steepness.mean() + 1e-30)


def with_uncertainty(window: Window, inputs: np.ndarray, squares: np.ndarray, device: Device) -> Window:
    """The window with a network for the logarithm of the root mean of these squares."""
    mean, start = float(squares.mean()), torch.Generator().manual_seed(0)
    network = Network(random_layers([inputs.shape[1], *_HIDDEN, 1], _FREQUENCY, start), None, device)
    table = torch.tensor(np.c_[inputs, squares / mean], dtype=torch.float32, device=device.place)
    backend = device.backend
    for done in range(_ROUNDS):
        network.begin_round(Round(_RATE, 1 - done / _ROUNDS, done * _ROUND, _ROUND))
        for rows in backend.array(table[torch.randint(len(table), (_ROUND, _BATCH), generator=start)]):
            logarithm = network.forward(rows[:, :-1]).plain
            # The likelihood of a normal error: its best fit is the local mean of the squares.
            pull = (1 - rows[:, -1] * backend.xp.exp(-2 * logarithm)).clip(min=-30) / _BATCH
            network.learn(Outputs(pull, pull[None, :, :0]))
        network.end_round()
    layers = network.as_arrays()
    layers[-1][0, -1] += 0.5 * math.log(mean / np.exp(2 * propagate(layers, inputs)).mean())
    return replace(window, networks={**window.networks, "uncertainty": layers})


def wholly_uncertain(window: Window, speed: float) -> Window:
    """An unfinished fit has nothing to go by, so it owns to an error as large as the flow's speed."""
    layers = [np.zeros((1, window.scales.dimension + 2), np.float32), np.array([[0, math.log(speed + 1e-30)]], "f4")]
    return replace(window, networks={**window.networks, "uncertainty": layers})
