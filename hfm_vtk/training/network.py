"""A network that can be trained: its starting weights, and the backward pass through its derivatives."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.network import Activation, Array, Derivatives, blocks_of, propagate
from .backend import Device
from .coasting import Coasting
from .soap import Pace, optimise

MOST_GAIN = 3.0  # of a hidden layer, as the RMS length of its rows; with much more, a network of sines turns chaotic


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
    coasting: float = 0  # its gain


def random_layers(sizes: list[int], frequency: float, generator: torch.Generator) -> list[Tensor]:
    """Waves of about this frequency and any phase go in, and the output starts near zero."""
    layers = []
    for gain, fan_in, fan_out in zip([frequency] + [1] * (len(sizes) - 3) + [0.02], sizes, sizes[1:]):
        layers.append(torch.randn(fan_out, fan_in + 1, generator=generator) * (gain / math.sqrt(fan_in)))
        layers[-1][:, -1] = 0
    layers[0][:, -1].uniform_(0, 2 * math.pi, generator=generator)
    return layers


class Network:
    """Autograd would keep and walk every intermediate; this pass works in place, on what `propagate` taped."""

    def __init__(self, layers: list[Tensor], directions: Tensor | None, device: Device) -> None:
        """Without directions, it gives values only."""
        self.optimisers, self.layers, self.gradients = optimise([layer.to(device.place) for layer in layers])
        self._backend, self._team, array = device.backend, device.team, device.backend.array
        self._layers, self._gradients = list(map(array, self.layers)), list(map(array, self.gradients))
        self.directions, self._derivatives, self._blocks = directions, None, 0
        self._pace, self._coasting = Pace(device.place), Coasting([soap.weights for soap in self.optimisers])
        if directions is not None:
            self._derivatives = Derivatives(array(directions.to(device.place)), len(directions) - 1)
            self._blocks = len(directions) + 1

    def state(self) -> list[Tensor]:
        return [tensor for soap in self.optimisers for tensor in soap.state()]

    @property
    def drifts(self) -> list[Tensor]:
        return self._coasting.drifts

    def begin_round(self, round: Round) -> None:
        self._round, self._steps = round, 0
        self._pace.set(round.share * round.rate, round.taken)
        self._coasting.begin_round()

    def learn(self, pulls: Outputs) -> None:
        self.backward(pulls)
        self._team.average([soap.gradient for soap in self.optimisers])
        for soap in self.optimisers:
            soap.step(self._pace)
            if self._steps % 2 == 0:
                soap.note_gradient()
        self._steps += 1

    def end_round(self) -> None:
        self._coasting.end_round(self._round.coasting, self._round.share, self._round.taken, self._round.steps)
        for layer in self.layers[1:-1]:
            layer[:, :-1] *= (MOST_GAIN * math.sqrt(len(layer)) / layer[:, :-1].norm()).clamp(max=1)
        for soap in self.optimisers:
            soap.turn_bases()

    def shrink_outputs(self, factors: Array) -> None:
        self._layers[-1] /= factors

    def forward(self, plain: Array, carried: Array | None = None) -> Outputs:
        inputs = plain if carried is None else self._backend.xp.concatenate([plain, carried])
        self._plain, self._points = len(plain), len(inputs)
        self._tape: list[Activation] = []
        stack = propagate(self._layers, inputs, self._derivatives, len(plain), self._backend, self._tape)
        # Stacking lays the blocks out as they arrive from another process, so that sums over them round alike.
        blocks = self._backend.xp.stack([block.T for block in blocks_of(stack[len(plain) :], self._blocks + 1)])
        return Outputs(stack[: len(plain)].T, blocks)

    def backward(self, pulls: Outputs) -> None:
        """Fill `gradients`, from the loss's gradient with respect to the result of `forward`."""
        matmul, gradients = self._backend.matmul, self._gradients
        pull = self._backend.xp.concatenate([pulls.plain, *pulls.carried], 1).T
        gradients[-1][:] = matmul(pull.T, self._tape[-1].stack)
        weights = self._layers[-1]
        for gradient in gradients[-2::-1]:
            activation = self._tape.pop()
            pull, weights = matmul(pull, weights), activation.weights
            self._through_sine(pull, activation)
            gradient[:] = matmul(pull.T, activation.source)[:-1]

    def _through_sine(self, pull: Array, activation: Activation) -> None:
        """Turn the gradient at a layer's sines into that at its angles."""
        plain, points, backend = self._plain, self._points, self._backend
        if not self._blocks:
            pull *= activation.cosine
            return
        sine, slopes = activation.stack[plain:points], activation.slopes
        values, changes = pull[plain:points], blocks_of(pull[points:], self._blocks)
        scratch = changes[0] * slopes[0]
        for change, slope in zip(changes[1:], slopes[1:]):
            backend.add_product(scratch, change, slope)
        backend.subtract_product(values, changes[-1], activation.slopes_squared)
        pull[:points] *= activation.cosine
        backend.subtract_product(values, sine, scratch)
        backend.xp.multiply(sine, changes[-1], out=scratch)
        scratch *= 2
        changes *= activation.cosine[plain:]
        backend.subtract_product(changes[1:-1], slopes[1:-1], scratch)
