"""A network that can be trained: its starting weights, and the backward pass through its derivatives."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.network import Activation, Derivatives, blocks_of, propagate
from .backend import Device
from .soap import Pace, optimise


class Outputs(NamedTuple):
    plain: Tensor  # (k, m): values
    carried: Tensor  # (d + 3, k, n): the value, d/dt, each d/dx and the Laplacian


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
        self.derivatives = None if directions is None else Derivatives(directions.to(device.place), len(directions) - 1)
        self.backend, self._team = device.backend, device.team
        self._blocks = 0 if directions is None else len(directions) + 1

    def as_arrays(self) -> list[np.ndarray]:
        return [layer.cpu().numpy().copy() for layer in self.layers]

    def state(self) -> list[Tensor]:
        return [tensor for soap in self.optimisers for tensor in soap.state()]

    def learn(self, pulls: Outputs, pace: Pace) -> None:
        self.backward(pulls)
        self._team.average([soap.gradient for soap in self.optimisers])
        for soap in self.optimisers:
            soap.step(pace)

    def turn_bases(self) -> None:
        for soap in self.optimisers:
            soap.turn_bases()

    def forward(self, plain: Tensor, carried: Tensor | None = None) -> Outputs:
        self._inputs, self._plain = plain if carried is None else torch.cat([plain, carried]), len(plain)
        self._tape: list[Activation] = []
        stack = propagate(self.layers, self._inputs, self.derivatives, len(plain), self.backend, self._tape)
        return Outputs(stack[:, : len(plain)], blocks_of(stack[:, len(plain) :], self._blocks + 1))

    def backward(self, pulls: Outputs) -> None:
        """Fill `gradients`, from the loss's gradient with respect to the result of `forward`."""
        points, matmul = len(self._inputs), self.backend.matmul
        pull = torch.cat([pulls.plain, *pulls.carried], 1)
        for layer, gradient, activation in zip(self.layers[::-1], self.gradients[::-1], self._tape[::-1]):
            gradient.copy_(matmul(activation.stack, pull.T).T)
            pull = matmul(layer[:, :-1].T, pull)
            self._through_sine(pull, activation)
        first = self._inputs.T @ pull[:, :points].T
        if self.derivatives:
            first.addmm_(self.derivatives.directions.T, blocks_of(pull[:, points:], self._blocks)[:-1].sum(2))
        self.gradients[0][:, :-1] = first.T
        self.gradients[0][:, -1] = pull[:, :points].sum(1)

    def _through_sine(self, pull: Tensor, activation: Activation) -> None:
        """Turn the gradient at a layer's sines into that at its angles."""
        stack, cosine, slopes, slopes_squared = activation
        if not self.derivatives:
            pull.mul_(cosine)
            return
        plain, points = self._plain, len(self._inputs)
        sine, values = stack[:-1, plain:points], pull[:, plain:points]
        changes = blocks_of(pull[:, points:], self._blocks)
        blocks = changes.unbind()
        (block, slope), *others = zip(blocks, slopes.unbind())
        scratch = block * slope
        for block, slope in others:
            scratch.addcmul_(block, slope)
        values.addcmul_(blocks[-1], slopes_squared, value=-1)
        pull[:, :points].mul_(cosine)
        values.addcmul_(sine, scratch, value=-1)
        torch.mul(sine, blocks[-1], out=scratch)
        changes.mul_(cosine[:, plain:])
        changes[1:-1].addcmul_(slopes[1 : len(blocks) - 1], scratch, value=-2)
