"""How wrong the velocity is likely to be, place by place.

Most of a fit's error is bias, which a second seed would share. The scout has the same bias, only more of it: it is
smaller and shorter, free to change the fluid, and lured toward a random flow. So the two differ most where the fit is
most wrong. A small network smooths that difference into a field.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import torch

from ..core.network import propagate
from ..model.window import Window
from .backend import Device
from .network import Network, Outputs, random_layers
from .soap import Pace
from .survey import Survey

SHARE = 0.25  # of the scout's difference that is the fit's own error, measured on flows with a known answer
_HIDDEN, _FREQUENCY = (24, 24), 1.5
_ROUNDS, _ROUND, _BATCH, _RATE = 20, 10, 512, 0.02


def squared_errors(window: Window, scout: Window, survey: Survey) -> np.ndarray:
    """A rough squared error at each of the survey's points, in the networks' units."""
    velocity, other = (propagate(fit.networks["flow"], survey.inputs)[:-1].astype(float) for fit in (window, scout))
    difference = ((other - velocity) ** 2).sum(0)
    # Where the two disagree by the whole speed, nothing says that the longer fit is the better one.
    lost = np.minimum(difference / ((velocity**2).sum(0).mean() + 1e-30), 1)
    return difference * (SHARE**2 + (1 - SHARE**2) * lost) + survey.unexplained + 1e-30


def with_uncertainty(window: Window, inputs: np.ndarray, squares: np.ndarray, device: Device) -> Window:
    """The window with a network for the logarithm of the root mean of these squares."""
    mean, start = float(squares.mean()), torch.Generator().manual_seed(0)
    network = Network(random_layers([inputs.shape[1], *_HIDDEN, 1], _FREQUENCY, start), None, device)
    points, targets = (torch.tensor(a, dtype=torch.float32, device=device.place) for a in (inputs, squares / mean))
    pace = Pace(device.place)
    for done in range(_ROUNDS):
        pace.set(_RATE * (1 - done / _ROUNDS), done * _ROUND)
        for rows in torch.randint(len(points), (_ROUND, _BATCH), generator=start).to(device.place):
            logarithm = network.forward(points[rows]).plain
            # The likelihood of a normal error: its best fit is the local mean of the squares.
            pull = (1 - targets[rows] * torch.exp(-2 * logarithm)).clamp_(min=-30) / _BATCH
            network.learn(Outputs(pull, pull[:0]), pace)
        network.turn_bases()
    layers = network.as_arrays()
    layers[-1][0, -1] += 0.5 * math.log(mean / np.exp(2 * propagate(layers, inputs)).mean())
    return replace(window, networks={**window.networks, "uncertainty": layers})


def wholly_uncertain(window: Window, speed: float) -> Window:
    """An unfinished fit has nothing to go by, so it owns to an error as large as the flow's speed."""
    layers = [np.zeros((1, window.scales.dimension + 2), np.float32), np.float32([[0, math.log(speed + 1e-30)]])]
    return replace(window, networks={**window.networks, "uncertainty": layers})
