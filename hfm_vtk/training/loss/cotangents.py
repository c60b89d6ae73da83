"""The loss's gradient with respect to the networks' outputs, in one step.

Everything here is in the networks' units and in the arrays of the device's backend. docs/method.md gives the reasons.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch

from ...core.arrays import Array
from ...observations.observation import Observation
from ...physics.declarations import State
from ...physics.problem import Problem
from ..networks.network import Outputs
from ..runtime.device import Device
from ..setup.pools import Pools
from ..tuning import networks as tuning
from .algebra import algebra_of
from .balance import Balance
from .parameters import Parameters


class Cotangents(NamedTuple):
    networks: dict[str, Outputs]
    parameters: Array
    residuals: Array  # (rows, n)
    misfit: Array  # of the data


class Loss:
    def __init__(
        self, problem: Problem, pools: Pools, balance: Balance, parameters: Parameters, device: Device
    ) -> None:
        """It follows the balance and the parameters, whose memory it shares."""
        array, self._xp, self._problem = device.backend.array, device.backend.xp, problem
        self._algebra = algebra_of(problem, tuple(parameters.components.items()), self._xp)
        self.equations = self._algebra.equations
        self._values = array(parameters.values)
        self._parameters = {name: array(own) for name, own in parameters.by_name.items()}
        self._gains = {name: array(own) for name, own in balance.gains.items()}
        self._observations = pools.observations
        self._weights = [
            array(balance.known_weight if k else balance.data_weight) for k in range(len(pools.observations))
        ]
        self._equation_weights = array(balance.equation_weights)[:, None]
        self._penalty_weights = array(balance.penalty_weights)
        self._of_row = array(torch.tensor([*map([*problem.equations].index, self.equations)], device=device.place))
        self._flattest = array(
            torch.tensor([[own.flattest] for own in balance.weighings.values()], device=device.place)
        )

    def _gained(self, name: str, outputs: Array) -> Array:
        return outputs * self._gains[name] if name in self._gains else outputs

    def _blocks(self, outputs: Mapping[str, Outputs]) -> dict[str, Array]:
        return {name: self._gained(name, own.carried) for name, own in outputs.items()}

    def state(self, outputs: Mapping[str, Outputs]) -> State:
        return self._problem.state(self._blocks(outputs), self._parameters)

    def weighed(self, rows: Array) -> Array:
        """(..., rows, n), each times the weight of its equation."""
        return rows * self._equation_weights[self._of_row]

    def misfits(self, outputs: Mapping[str, Outputs], seen: list[Array]) -> list[Array]:
        """Of the first observations, given the values (m, columns) of each."""
        return [own.misfit(shown, values) / own.size for own, _, shown, values in self._observed(outputs, seen)]

    def _observed(
        self, outputs: Mapping[str, Outputs], seen: list[Array]
    ) -> Iterator[tuple[Observation, slice, Array, Array]]:
        """Each with its columns of its network's outputs, those outputs, and its values."""
        starts = dict.fromkeys(outputs, 0)
        for observation, values in zip(self._observations, seen):
            name = observation.network
            columns = slice(starts[name], starts[name] + len(values) * observation.points_a_row)
            starts[name] = columns.stop
            yield observation, columns, self._gained(name, outputs[name].plain[:, columns]), values.T

    def cotangents(self, outputs: Mapping[str, Outputs], seen: list[Array], multipliers: Array) -> Cotangents:
        rows = self._algebra.rows_of(self._blocks(outputs))
        residuals, steepness = self._algebra.forward(rows, self._values)
        # A network errs most where its field is steep, so those points count less.
        shares = (steepness / (steepness.mean(1)[:, None] + 1e-20) + self._flattest) ** -tuning.EVENING
        on_residuals = self.weighed(residuals * (shares / shares.sum(1)[:, None])[self._of_row] + multipliers)
        on_penalties = self._penalty_weights / residuals.shape[1]
        carried, parameters = self._algebra.backward(rows, self._values, [*on_residuals, *on_penalties])

        misfits, plain = [], {name: self._xp.zeros_like(own.plain) for name, own in outputs.items()}
        for (own, columns, shown, values), weight in zip(self._observed(outputs, seen), self._weights):
            misfits.append(own.misfit(shown, values) / own.size)
            cotangent = own.cotangent(misfits[-1], shown, values) * (weight / (values.shape[1] * own.size))
            plain[own.network][: len(cotangent), columns] = cotangent
        networks = {
            name: Outputs(self._gained(name, plain[name]), self._gained(name, carried[name])) for name in outputs
        }
        return Cotangents(networks, parameters, residuals, misfits[0])
