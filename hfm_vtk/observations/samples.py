"""Values of the scalar at points."""

from __future__ import annotations

from ..core.arrays import Array
from .observation import Observation


class ScalarSamples(Observation):
    network = "dye"

    def misfit(self, outputs: Array, values: Array) -> Array:
        return outputs - values
