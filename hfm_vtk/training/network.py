"""A network that can be trained: its starting weights, and the backward pass through its derivatives."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ..core.network import Activation, Derivatives, propagate
from .backend import TorchBackend


def random_layers(sizes: list[int], frequency: float, generator: torch.Generator) -> list[Tensor]:
    """Waves of about this frequency and any phase go in, and the output starts near zero."""
    layers = []
    for gain, fan_in, fan_out in zip([frequency] + [1] * (len(sizes) - 3) + [0.02], sizes, sizes[1:]):
        layers.append(torch.randn(fan_in + 1, fan_out, generator=generator) * (gain / math.sqrt(fan_in)))
        layers[-1][-1] = 0
    layers[0][-1].uniform_(0, 2 * math.pi, generator=generator)
    return layers


class Network:
    """Autograd would keep and walk every intermediate; this pass works in place, on what `propagate` taped."""

    def __init__(self, layers: list[Tensor], gradients: list[Tensor], directions: Tensor, backend: TorchBackend):
        self.layers, self.gradients, self.backend = layers, gradients, backend
        self.derivatives = Derivatives(directions, laplacian=len(directions) - 1)

    def forward(self, plain: Tensor, carried: Tensor) -> tuple[Tensor, Tensor]:
        """Values at `plain` (m, k), and at `carried` the value, d/dt, each d/dx and the Laplacian (d + 3, k, n)."""
        self._inputs, self._plain = torch.cat([plain, carried]), len(plain)
        self._tape: list[Activation] = []
        rows = propagate(self.layers, self._inputs, self.derivatives, len(plain), self.backend, self._tape)
        return rows[: len(plain)], rows[len(plain) :].view(-1, len(carried), rows.shape[1]).mT.contiguous()

    def backward(self, plain: Tensor, carried: Tensor) -> None:
        """Fill `gradients`, from the loss's gradient with respect to the two results of `forward`."""
        points, matmul = len(self._inputs), self.backend.matmul
        pull = torch.cat([plain, carried.mT.flatten(0, 1)])
        for layer, gradient, activation in zip(self.layers[::-1], self.gradients[::-1], self._tape[::-1]):
            gradient[:-1] = matmul(pull.T, activation.rows).T
            torch.sum(pull[:points], 0, out=gradient[-1])
            pull = matmul(pull, layer[:-1].T)
            self._through_sine(pull, activation)
        directions = self.derivatives.directions
        along = pull[points:].view(len(directions) + 1, -1, pull.shape[1])[:-1].sum(1)
        torch.addmm(directions.T @ along, self._inputs.T, pull[:points], out=self.gradients[0][:-1])
        torch.sum(pull[:points], 0, out=self.gradients[0][-1])

    def _through_sine(self, pull: Tensor, activation: Activation) -> None:
        """Turn the gradient at a layer's sines into that at its angles."""
        rows, cosine, slopes, slopes_squared = activation
        plain, points = self._plain, len(cosine)
        sine, values = rows[plain:points], pull[plain:points]
        changes = pull[points:].view(-1, *sine.shape)
        blocks = changes.unbind()
        (block, slope), *others = zip(blocks, slopes.unbind())
        scratch = block * slope
        for block, slope in others:
            scratch.addcmul_(block, slope)
        values.addcmul_(blocks[-1], slopes_squared, value=-1)
        pull[:points].mul_(cosine)
        values.addcmul_(sine, scratch, value=-1)
        torch.mul(sine, blocks[-1], out=scratch)
        changes.mul_(cosine[plain:])
        changes[1:-1].addcmul_(slopes[1 : len(blocks) - 1], scratch, value=-2)
