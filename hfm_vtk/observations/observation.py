"""What the trainer knows of any kind of observation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ..core.arrays import Array


class Table(NamedTuple):
    """Points in the networks' units, each with its values and a span of time in which they hold."""

    inputs: np.ndarray  # (n, 1 + d), at the start of that span
    lasting: np.ndarray | float
    values: np.ndarray  # (n, k)

    def take(self, rows: np.ndarray) -> Table:
        lasting = self.lasting[rows] if isinstance(self.lasting, np.ndarray) else self.lasting
        return Table(self.inputs[rows], lasting, self.values[rows])


@dataclass
class Observation:
    size: float = 1.0  # of the values, against which a misfit is taken
    points_a_row: int = 1

    network: ClassVar[str]  # whose outputs are observed

    def points(self, inputs: Array, values: Array, shares: Array) -> Array:
        """Where the network is asked. For each row, `shares` has `points_a_row` numbers spread evenly from 0 to 1."""
        return inputs

    def misfit(self, outputs: Array, values: Array) -> Array:
        """What the outputs (k, points) predict, less what the values (columns, m) say."""
        raise NotImplementedError

    def cotangent(self, misfit: Array, outputs: Array, values: Array) -> Array:
        """The gradient of half the squared misfit, with respect to the first outputs."""
        return misfit
