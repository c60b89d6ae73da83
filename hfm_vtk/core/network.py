"""A network of sine units that carries its derivatives forward in closed form.

A layer is one matrix whose last column is the bias. Values, first derivatives and the Laplacian are stacked side by
side in one array, with a row for each unit, so a layer costs one matrix product:

    values at `plain` points | values at `carried` points | a block for each direction | the Laplacian's block
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Array = Any  # a NumPy array or a PyTorch tensor


class Backend:
    """The few operations that NumPy and PyTorch spell differently. This one is NumPy's."""

    xp: Any = np

    def empty(self, shape: tuple[int, ...], like: Array) -> Array:
        return np.empty(shape, like.dtype)

    def sin(self, angle: Array, out: Array) -> None:
        self.xp.sin(angle, out=out)

    def cos(self, angle: Array, out: Array) -> None:
        self.xp.cos(angle, out=out)

    def matmul(self, left: Array, right: Array) -> Array:
        return left @ right

    def add_product(self, total: Array, left: Array, right: Array, factor: float) -> None:
        total += factor * left * right


class Derivatives(NamedTuple):
    """Which derivatives to carry."""

    directions: Array  # (m, inputs): the inputs' rates of change along each direction
    laplacian: int = 0  # the Laplacian sums over this many of the last directions; 0 for none


class Activation(NamedTuple):
    """What a hidden layer leaves for the backward pass."""

    stack: Array  # its output, and a last row that the next layer's bias multiplies
    cosine: Array
    slopes: Array  # (blocks, units, carried): the derivatives of its angles
    slopes_squared: Array  # their sum over the Laplacian's directions


def blocks_of(columns: Array, count: int) -> Array:
    """A view of (units, count * n) columns as (count, units, n)."""
    return columns.reshape(len(columns), count, columns.shape[1] // max(count, 1)).swapaxes(0, 1)


def propagate(
    layers: Sequence[Array],
    inputs: Array,
    derivatives: Derivatives | None = None,
    plain: int = 0,
    backend: Backend = Backend(),  # noqa: B008 (it holds no state)
    tape: list[Activation] | None = None,
) -> Array:
    """The network's stacked outputs at (n, inputs) points, of which the first `plain` get values only."""
    points = len(inputs)
    directions, laplacian = derivatives or (inputs[:0], 0)
    blocks = len(directions) + bool(laplacian)

    angle = layers[0][:, :-1] @ inputs.T
    angle += layers[0][:, -1:]
    # The first layer is linear: its slopes are the same at every point, and it has no Laplacian.
    slopes = (directions @ layers[0][:, :-1].T)[..., None]
    for layer in layers[1:]:
        stack = backend.empty((len(angle) + 1, points + blocks * (points - plain)), angle)
        stack[-1, :points], stack[-1, points:] = 1, 0
        backend.sin(angle, stack[:-1, :points])
        cosine: Array = None
        squared = None
        if blocks or tape is not None:
            cosine = backend.empty(angle.shape, angle)
            backend.cos(angle, cosine)
        if blocks:
            changes = blocks_of(stack[:-1, points:], blocks)
            backend.xp.multiply(slopes, cosine[:, plain:], out=changes[: len(slopes)])
        if laplacian:
            first, *others = slopes[len(directions) - laplacian : len(directions)]
            squared = first * first
            for slope in others:
                backend.add_product(squared, slope, slope, 1)
            if len(slopes) < blocks:
                changes[-1] = 0
            backend.add_product(changes[-1], stack[:-1, plain:points], squared, -1)
        if tape is not None:
            tape.append(Activation(stack, cosine, slopes, squared))
        outputs = backend.matmul(layer, stack)
        angle, slopes = outputs[:, :points], blocks_of(outputs[:, points:], blocks)
    return outputs
