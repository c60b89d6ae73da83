"""A network that can be trained: its starting weights, and the backward pass through its derivatives."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Array
from ...fields.network import Activation, Derivatives, blocks_of, propagate
from ...model.archive import nest
from ..optimisers.extrapolation import Extrapolation
from ..optimisers.soap import Pace, optimise
from ..runtime.device import Device
from ..tuning import networks as tuning


class Outputs(NamedTuple):
    """In the arrays of the device's backend."""

    plain: Array  # (k, m): values
    carried: Array  # (d + 3, k, n): the value, d/dt, each d/dx and the Laplacian


class Round(NamedTuple):
    """A few steps at one rate."""

    rate: float  # the full one
    share: float  # of that
    taken: int  # steps so far
    steps: int
    extrapolation: float = 0  # its gain


def random_layers(sizes: list[int], frequency: float, generator: torch.Generator) -> list[Tensor]:
    """Waves of about this frequency and any phase go in, and the output starts near zero."""
    layers = []
    for gain, fan_in, fan_out in zip([frequency] + [1] * (len(sizes) - 3) + [tuning.FIRST_OUTPUT], sizes, sizes[1:]):
        layers.append(torch.randn(fan_out, fan_in + 1, generator=generator) * (gain / math.sqrt(fan_in)))
        layers[-1][:, -1] = 0
    layers[0][:, -1].uniform_(0, 2 * math.pi, generator=generator)
    return layers


class Network:
    """Autograd would keep and walk every intermediate; this pass works in place, on what `propagate` taped."""

    def __init__(self, layers: list[Tensor], directions: Tensor | None, device: Device, steady: bool = False) -> None:
        """Without directions, it gives values only. A steady one is not shown the time."""
        self.optimisers, self.layers, self.gradients = optimise([layer.to(device.place) for layer in layers])
        self._backend, self._group, array = device.backend, device.group, device.backend.array
        self._layers, self._gradients = list(map(array, self.layers)), list(map(array, self.gradients))
        self.directions, self._derivatives, self._blocks = directions, None, 0
        self._pace, self._extrapolation = Pace(device.place), Extrapolation([soap.weights for soap in self.optimisers])
        self.steady, shown = (
            steady,
            torch.tensor([not steady, *[1.0] * (layers[0].shape[1] - 2)], dtype=layers[0].dtype),
        )
        self._shown = array(shown.to(device.place))
        if directions is not None:
            self._derivatives = Derivatives(array((directions * shown).to(device.place)), len(directions) - 1)
            self._blocks = len(directions) + 1

    def state(self) -> dict[str, Tensor]:
        state: dict[str, Tensor] = {}
        for k, (soap, drift) in enumerate(zip(self.optimisers, self._extrapolation.drifts)):
            state |= nest(str(k), {**soap.state(), "drift": drift})
        return state

    def export(self) -> list[np.ndarray]:
        """Layers that give the same for any inputs."""
        layers = [layer.cpu().numpy().copy() for layer in self.layers]
        layers[0][:, 0] *= not self.steady
        return layers

    def begin_round(self, round: Round) -> None:
        self._round, self._steps = round, 0
        self._pace.set(round.share * round.rate, round.taken)
        self._extrapolation.begin_round()

    def learn(self, cotangents: Outputs) -> None:
        self.backward(cotangents)
        self._group.average([soap.gradient for soap in self.optimisers])
        for soap in self.optimisers:
            soap.step(self._pace)
            if self._steps % 2 == 0:
                soap.note_gradient()
        self._steps += 1

    def end_round(self) -> None:
        self._extrapolation.end_round(
            self._round.extrapolation, self._round.share, self._round.taken, self._round.steps
        )
        for layer in self.layers[1:-1]:
            layer[:, :-1] *= (tuning.MOST_GAIN * math.sqrt(len(layer)) / layer[:, :-1].norm()).clamp(max=1)
        for soap in self.optimisers:
            soap.turn_bases()

    def shrink_outputs(self, factors: Array) -> None:
        self._layers[-1] /= factors

    def forward(self, plain: Array, carried: Array | None = None) -> Outputs:
        inputs = plain if carried is None else self._backend.xp.concatenate([plain, carried])
        inputs = inputs * self._shown if self.steady else inputs
        self._plain, self._points = len(plain), len(inputs)
        self._tape: list[Activation] = []
        stack = propagate(self._layers, inputs, self._derivatives, len(plain), self._backend, self._tape)
        # Stacking lays the blocks out as they arrive from another process, so that sums over them round alike.
        blocks = self._backend.xp.stack([block.T for block in blocks_of(stack[len(plain) :], self._blocks + 1)])
        return Outputs(stack[: len(plain)].T, blocks)

    def backward(self, cotangents: Outputs) -> None:
        """Fill `gradients`, from the loss's gradient with respect to the result of `forward`."""
        backend, gradients = self._backend, self._gradients
        cotangent = backend.xp.concatenate([cotangents.plain, *cotangents.carried], 1).T
        gradients[-1][:] = backend.over_rows(cotangent, self._tape[-1].stack)
        weights = self._layers[-1]
        for gradient in gradients[-2::-1]:
            activation = self._tape.pop()
            cotangent, weights = backend.matmul(cotangent, weights), activation.weights
            self._through_sine(cotangent, activation)
            gradient[:] = backend.over_rows(cotangent, activation.source)[:-1]

    def _through_sine(self, cotangent: Array, activation: Activation) -> None:
        """Turn the gradient at a layer's sines into that at its angles."""
        plain, points, backend = self._plain, self._points, self._backend
        if not self._blocks:
            cotangent *= activation.cosine
            return
        sine, slopes = activation.stack[plain:points], activation.slopes
        values, changes = cotangent[plain:points], blocks_of(cotangent[points:], self._blocks)
        scratch = changes[0] * slopes[0]
        for change, slope in zip(changes[1:], slopes[1:]):
            backend.add_product(scratch, change, slope)
        backend.subtract_product(values, changes[-1], activation.slopes_squared)
        cotangent[:points] *= activation.cosine
        backend.subtract_product(values, sine, scratch)
        backend.xp.multiply(sine, changes[-1], out=scratch)
        scratch *= 2
        changes *= activation.cosine[plain:]
        backend.subtract_product(changes[1:-1], slopes[1:-1], scratch)
