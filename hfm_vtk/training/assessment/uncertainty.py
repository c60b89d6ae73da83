"""How wrong the velocity is likely to be, place by place.

Most of a fit's error is bias, which a second seed would share. It shows in other ways: in how far the flow still moved
late in the training, in how far it gives way to a weak pull and, where the equations fail, in how far it moves with
another fluid and in the dye's motion that it leaves unexplained. A small network smooths the result into a field.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from ...fields.network import Derivatives, blocks_of, propagate
from ...model.window import Window
from ...physics.crossing import CROSSING
from ...physics.declarations import State
from ...physics.operators import residual
from ...physics.problem import Problem
from ..job import state_from
from ..networks.network import Network, Outputs, Round, random_layers
from ..runtime.device import Device
from ..setup.pools import Pool
from ..tuning import checks

TRAIL = checks.MIDDLE + checks.LATE


class Probes(NamedTuple):
    trail: list[Window]  # the fit at each point of TRAIL
    perturbed: Window
    rival: Window | None  # only if the equations fail


def at_several_times(places: Pool) -> np.ndarray:
    """The inputs at which a fit is judged."""
    generator = torch.Generator(places.device).manual_seed(0)
    rows = torch.randint(len(places), (checks.JUDGED_PLACES,), generator=generator, device=places.device)
    return places.at(rows.repeat(checks.JUDGED_TIMES), generator).inputs.cpu().numpy()


def squared_errors(
    fit: Window, probes: Probes, inputs: np.ndarray, problem: Problem, values: dict[str, Any]
) -> np.ndarray:
    """In the networks' units, at points from `at_several_times`."""
    (trail, perturbed, rival), state = probes, state_of(fit, inputs, problem, values)
    velocity, has_dye = _velocity(fit, inputs), "dye" in fit.networks
    moves = np.array([_velocity(window, inputs) - velocity for window in trail])
    # The mean of several leaves the drift, and not the jitter of single steps.
    middle, late = _square(moves[: len(checks.MIDDLE)].mean(0)), _square(moves[-len(checks.LATE) :].mean(0))
    jitter, given_way = _square(moves[-len(checks.LATE) :]).mean(0), _square(_velocity(perturbed, inputs) - velocity)
    unsettled, steepness = (
        np.sqrt(middle * late),
        (state.concentration.grad**2).sum((0, 1)) if has_dye else np.ones(len(inputs)),
    )
    # Where dye never comes, a flow that is still adrift has much further to go.
    blind = 1 / (1 + _over_time(steepness) / (checks.BLIND * steepness.mean() + 1e-30))
    adrift = middle / (middle + checks.ADRIFT**2 * _square(velocity).mean() + 1e-30)
    size = (checks.TRAIL_SHARE**2 * unsettled + checks.PERTURBATION_SHARE**2 * given_way).mean()
    further = (checks.TRAIL_SHARE * checks.BLIND_SHARE) ** 2 * (unsettled * blind * adrift).mean()
    # Each movement is large in places where the error is not, so the places are those on which they agree.
    pattern = np.mean(
        [np.log(part / (part.mean() + 1e-30) + checks.LEAST_MOVEMENT) for part in (middle, jitter, given_way)], 0
    )
    pattern = np.exp((pattern + _over_time(pattern)) / 2)
    squares = pattern * (size / pattern.mean() + further * blind / ((pattern * blind).mean() + 1e-30)) + 1e-30
    if rival:
        stray = residual(problem.terms(state)["transport"].values())[0] if has_dye else 0
        squares += stray**2 / (steepness + steepness.mean() + 1e-30) + _square(_velocity(rival, inputs) - velocity)
    if CROSSING in problem.effects:
        # The fit bends to explain most of what crosses the plane, so the residual shows only a part of it.
        terms = problem.terms(state)["transport"].values()
        misses = residual(terms)[0] ** 2
        share = misses.mean() / residual(term[0] ** 2 for term in terms).mean()
        places = (1 + _over_time(misses) / misses.mean()) / 2
        squares += checks.CROSSING_ERROR**2 * share * _square(velocity).mean() * places
    return squares


def _square(vectors: np.ndarray) -> np.ndarray:
    return (vectors**2).sum(-2)


def _over_time(values: np.ndarray) -> np.ndarray:
    return np.tile(values.reshape(checks.JUDGED_TIMES, -1).mean(0), checks.JUDGED_TIMES)


def _velocity(window: Window, inputs: np.ndarray) -> np.ndarray:
    return propagate(window.networks["flow"], inputs).T[:-1].astype(float)


def state_of(fit: Window, inputs: np.ndarray, problem: Problem, values: dict[str, Any]) -> State:
    derivatives = Derivatives(fit.scales.directions, problem.dimension)
    blocks = {
        name: blocks_of(propagate(fit.networks[name], inputs, derivatives), problem.dimension + 3).swapaxes(1, 2)
        for name in problem.networks
    }
    return state_from(problem, blocks, values, fit.scales)


def with_uncertainty(window: Window, inputs: np.ndarray, squares: np.ndarray, device: Device) -> Window:
    """The window with a network for the logarithm of these errors, smoothed but of the same mean square."""
    mean, start = float(squares.mean()), torch.Generator().manual_seed(0)
    network = Network(
        random_layers([inputs.shape[1], *checks.SMOOTHER_WIDTHS, 1], checks.SMOOTHER_FREQUENCY, start), None, device
    )
    table = torch.tensor(np.c_[inputs, np.log(squares / mean) / 2], dtype=torch.float32, device=device.place)
    backend = device.backend
    for done in range(checks.SMOOTHER_ROUNDS):
        network.begin_round(
            Round(
                checks.SMOOTHER_RATE,
                1 - done / checks.SMOOTHER_ROUNDS,
                done * checks.SMOOTHER_ROUND,
                checks.SMOOTHER_ROUND,
            )
        )
        for rows in backend.array(
            table[torch.randint(len(table), (checks.SMOOTHER_ROUND, checks.SMOOTHER_BATCH), generator=start)]
        ):
            logarithm = network.forward(rows[:, :-1]).plain
            cotangent = (logarithm - rows[:, -1]) / checks.SMOOTHER_BATCH
            network.learn(Outputs(cotangent, cotangent[None, :, :0]))
        network.end_round()
    layers = network.export()
    layers[-1][0, -1] += 0.5 * math.log(mean / np.exp(2 * propagate(layers, inputs)).mean())
    return replace(window, networks={**window.networks, "uncertainty": layers})


def wholly_uncertain(window: Window, speed: float) -> Window:
    """An unfinished fit has nothing to go by, so it owns to an error as large as the flow's speed."""
    layers = [np.zeros((1, window.scales.dimension + 2), np.float32), np.array([[0, math.log(speed + 1e-30)]], "f4")]
    return replace(window, networks={**window.networks, "uncertainty": layers})
