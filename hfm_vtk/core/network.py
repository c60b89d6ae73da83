"""A network of sine units that carries its derivatives forward in closed form.

A layer is one matrix whose last row is the bias. Values, first derivatives and the Laplacian are stacked as rows of
one array, so a layer costs one matrix product:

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

    def empty(self, rows: int, like: Array) -> Array:
        return np.empty((rows, like.shape[1]), like.dtype)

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

    rows: Array  # its output, stacked
    cosine: Array
    slopes: Array  # (blocks, carried, width): the derivatives of its angles
    slopes_squared: Array  # their sum over the Laplacian's directions


def propagate(
    layers: Sequence[Array],
    inputs: Array,
    derivatives: Derivatives | None = None,
    plain: int = 0,
    backend: Backend = Backend(),  # noqa: B008 (it holds no state)
    tape: list[Activation] | None = None,
) -> Array:
    """The network's stacked rows at `inputs`, whose first `plain` points get values only."""
    points = len(inputs)
    directions, laplacian = derivatives or (inputs[:0], 0)
    blocks, carried = len(directions) + bool(laplacian), points - plain

    angle = inputs @ layers[0][:-1]
    angle += layers[0][-1]
    # The first layer is linear: its slopes are the same at every point, and it has no Laplacian.
    slopes = (directions @ layers[0][:-1])[:, None]
    for layer in layers[1:]:
        rows = backend.empty(points + blocks * carried, angle)
        backend.sin(angle, rows[:points])
        cosine = squared = None
        if blocks or tape is not None:
            cosine = backend.empty(points, angle)
            backend.cos(angle, cosine)
            changes = rows[points:].reshape(blocks, carried, angle.shape[1])
            backend.xp.multiply(slopes, cosine[plain:], out=changes[: len(slopes)])
        if laplacian:
            first, *others = slopes[len(directions) - laplacian : len(directions)]
            squared = first * first
            for slope in others:
                backend.add_product(squared, slope, slope, 1)
            if len(slopes) < blocks:
                changes[-1] = 0
            backend.add_product(changes[-1], rows[plain:points], squared, -1)
        if tape is not None:
            tape.append(Activation(rows, cosine, slopes, squared))
        outputs = backend.matmul(rows, layer[:-1])
        angle = outputs[:points]
        angle += layer[-1]
        slopes = outputs[points:].reshape(blocks, carried, layer.shape[1])
    return outputs
