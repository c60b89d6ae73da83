"""How wrong the velocity is likely to be, place by place.

Most of a fit's error is bias, which a second seed would share. It shows in other ways: in how far the flow still moved
late in the training, in how far it gives way to a weak lure and, where the equations fail, in how far it moves with
another fluid and in the dye's motion that it leaves unexplained. A small network smooths the result into a field.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import torch

from ..core.equations import Jet, carried_terms, evenly_lit, residual
from ..core.network import Derivatives, blocks_of, propagate
from ..model.window import Window
from .backend import Device, copies_of
from .network import Network, Outputs, Round, random_layers
from .pools import Pool

_MIDDLE, _LATE = (0.45, 0.55, 0.65, 0.75), (0.8, 0.85, 0.9, 0.95)
TRAIL = _MIDDLE + _LATE  # how far the fit has come when its flow is noted
# How much of each movement is the fit's own error, as measured on flows with a known answer.
TRAIL_SHARE, LURE_SHARE, BLIND_SHARE = 1.5, 1.25, 4.0
_BLIND, _ADRIFT = 0.01, 0.05  # a squared dye gradient against its mean, and a movement against the speed
_FLOOR = 0.04  # of a squared movement, against its mean
_PLACES, _TIMES = 3000, 4
_HIDDEN, _FREQUENCY = (31, 31), 2.0
_ROUNDS, _ROUND, _BATCH, _RATE = 20, 10, 512, 0.02


def at_several_times(places: Pool) -> np.ndarray:
    """The inputs at which a fit is judged."""
    generator = torch.Generator(places.device).manual_seed(0)
    rows = torch.randint(len(places), (_PLACES,), generator=generator, device=places.device)
    return places.at(rows.repeat(_TIMES), generator).inputs.cpu().numpy()


def squared_errors(
    fit: Window, trail: list[Window], lured: Window, rival: Window | None, inputs: np.ndarray, diffusivity: float
) -> np.ndarray:
    """In the networks' units, at points from `at_several_times`. `rival` is given if the equations fail."""
    velocity, dye = _velocity(fit, inputs), _dye(fit, inputs)
    moves = np.array([_velocity(window, inputs) - velocity for window in trail])
    # The mean of several leaves the drift, and not the jitter of single steps.
    middle, late = _square(moves[: len(_MIDDLE)].mean(0)), _square(moves[-len(_LATE) :].mean(0))
    jitter, given_way = _square(moves[-len(_LATE) :]).mean(0), _square(_velocity(lured, inputs) - velocity)
    unsettled, steepness = np.sqrt(middle * late), (dye.grad**2).sum((0, 1))
    # Where dye never comes, a flow that is still adrift has much further to go.
    blind = 1 / (1 + _over_time(steepness) / (_BLIND * steepness.mean() + 1e-30))
    adrift = middle / (middle + _ADRIFT**2 * _square(velocity).mean() + 1e-30)
    size = (TRAIL_SHARE**2 * unsettled * (1 + BLIND_SHARE**2 * blind * adrift) + LURE_SHARE**2 * given_way).mean()
    # Each movement is large in places where the error is not, so the places are those on which they agree.
    pattern = np.mean([np.log(part / (part.mean() + 1e-30) + _FLOOR) for part in (middle, jitter, given_way)], 0)
    pattern = np.exp((pattern + _over_time(pattern)) / 2)
    squares = size * pattern / pattern.mean() + 1e-30
    if rival:
        stray = residual(carried_terms(dye, velocity, diffusivity / fit.scales.diffusion))[0]
        squares += stray**2 / (steepness + steepness.mean() + 1e-30) + _square(_velocity(rival, inputs) - velocity)
    return squares


def _square(vectors: np.ndarray) -> np.ndarray:
    return (vectors**2).sum(-2)


def _over_time(values: np.ndarray) -> np.ndarray:
    return np.tile(values.reshape(_TIMES, -1).mean(0), _TIMES)


def _velocity(window: Window, inputs: np.ndarray) -> np.ndarray:
    return propagate(window.networks["flow"], inputs).T[:-1].astype(float)


def _dye(fit: Window, inputs: np.ndarray) -> Jet:
    scales = fit.scales

    def jet(network: str, shown: np.ndarray | int = 1) -> Jet:
        derivatives = Derivatives(scales.directions * shown, scales.dimension)
        stack = propagate(fit.networks[network], inputs * shown, derivatives)
        return Jet.of(blocks_of(stack, scales.dimension + 3).swapaxes(1, 2))

    lit = "lighting" in fit.networks
    return evenly_lit(jet("dye"), jet("lighting", scales.timeless), scales.black) if lit else jet("dye")


def with_uncertainty(window: Window, inputs: np.ndarray, squares: np.ndarray, device: Device) -> Window:
    """The window with a network for the logarithm of these errors, smoothed but of the same mean square."""
    mean, start = float(squares.mean()), torch.Generator().manual_seed(0)
    network = Network(random_layers([inputs.shape[1], *_HIDDEN, 1], _FREQUENCY, start), None, device)
    table = torch.tensor(np.c_[inputs, np.log(squares / mean) / 2], dtype=torch.float32, device=device.place)
    backend = device.backend
    for done in range(_ROUNDS):
        network.begin_round(Round(_RATE, 1 - done / _ROUNDS, done * _ROUND, _ROUND))
        for rows in backend.array(table[torch.randint(len(table), (_ROUND, _BATCH), generator=start)]):
            logarithm = network.forward(rows[:, :-1]).plain
            pull = (logarithm - rows[:, -1]) / _BATCH
            network.learn(Outputs(pull, pull[None, :, :0]))
        network.end_round()
    layers = copies_of(network.layers)
    layers[-1][0, -1] += 0.5 * math.log(mean / np.exp(2 * propagate(layers, inputs)).mean())
    return replace(window, networks={**window.networks, "uncertainty": layers})


def wholly_uncertain(window: Window, speed: float) -> Window:
    """An unfinished fit has nothing to go by, so it owns to an error as large as the flow's speed."""
    layers = [np.zeros((1, window.scales.dimension + 2), np.float32), np.array([[0, math.log(speed + 1e-30)]], "f4")]
    return replace(window, networks={**window.networks, "uncertainty": layers})
