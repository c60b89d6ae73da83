"""The networks for one span of time, and the fields that they give in the user's units."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..fields.network import Derivatives, blocks_of, propagate
from ..fields.scales import Scales
from ..physics.effects import FURTHER_FIELDS
from .archive import listed, nest, within

_CHUNK = 1024  # points at a time: a layer's rows then stay in the cache


@dataclass(frozen=True, eq=False)
class Window:
    span: tuple[float, float]
    scales: Scales
    # "dye" gives the concentration, "flow" the velocity and then the pressure, "uncertainty" its logarithm.
    networks: dict[str, list[np.ndarray]]

    def evaluate(self, points: np.ndarray, time: float, names: Collection[str]) -> dict[str, np.ndarray]:
        """At least the named fields, of those that the networks give. The pressure is up to a constant."""
        scales, fields = self.scales, {}
        # A steady flow holds at any time, but the dye in it only while it was seen.
        seen = float(np.clip(time, *self.span))
        inputs, has_dye = scales.inputs(points, seen), scales.steady or abs(time - seen) < 0.1 * scales.duration
        for name, field in FURTHER_FIELDS.items():
            if name in names and field.network in self.networks:
                values = field.through(self._run(field.network, inputs)[0]) * field.units.of(scales)
                fields[name] = values @ scales.axes if field.vector else values[:, 0]
        if "concentration" in names and not (has_dye and "dye" in self.networks):
            fields["concentration"] = np.full(len(points), np.nan)
        elif "concentration" in names:
            fields["concentration"] = self._run("dye", inputs)[0, :, 0] * scales.dye_spread + scales.dye_mean
        if "velocity_uncertainty" in names:
            fields["velocity_uncertainty"] = np.exp(self._run("uncertainty", inputs)[0, :, 0]) * scales.speed
        if not {"velocity", "pressure", "velocity_gradient"}.isdisjoint(names):
            flow = self._run("flow", inputs, scales.directions[1:] if "velocity_gradient" in names else None)
            velocity = flow[..., :-1] @ (scales.axes * scales.speed)
            fields.update(velocity=velocity[0], pressure=flow[0, :, -1] * scales.speed**2)
            if "velocity_gradient" in names:
                fields["velocity_gradient"] = np.tensordot(velocity[1:], scales.axes / scales.length, (0, 0))
        return fields

    def _run(self, network: str, inputs: np.ndarray, directions: np.ndarray | None = None) -> np.ndarray:
        """The values, then the derivative along each direction: (1 + directions, n, outputs)."""
        layers = self.networks[network]
        derivatives = Derivatives(inputs[:0] if directions is None else directions)
        result = np.empty((1 + len(derivatives.directions), len(inputs), len(layers[-1])))
        for start in range(0, len(inputs), _CHUNK):
            part = result[:, start : start + _CHUNK]
            stack = propagate(layers, inputs[start : start + _CHUNK], derivatives)
            part[:] = blocks_of(stack, len(part))
        return result

    def to_arrays(self) -> dict[str, Any]:
        arrays = {"span": self.span, **nest("scales", vars(self.scales))}
        for name, layers in self.networks.items():
            arrays.update({f"networks/{name}/{k}": layer for k, layer in enumerate(layers)})
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Window:
        scales: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in within("scales", arrays).items()}
        names = {key.split("/")[0] for key in within("networks", arrays)}
        networks = {name: listed(f"networks/{name}", arrays) for name in names}
        first, last = arrays["span"].tolist()
        window = cls((first, last), Scales(**scales), networks)
        # Layers that do not fit together fail here, and not in the middle of a user's job.
        window.evaluate(window.scales.centre[None], first, ("concentration", "velocity_gradient"))
        return window
