"""A network of sine units that carries its derivatives forward in closed form.

A layer is one matrix whose last column is the bias. Values, first derivatives and the Laplacian are stacked in one
array, with a column for each unit, so a layer costs one matrix product and each part is one stretch of memory:

    values at `plain` points
    values at `carried` points
    a block for each direction
    the Laplacian's block
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array


class Backend:
    """The few operations that NumPy and PyTorch spell differently. This one is NumPy's."""

    xp: Any = np

    def zeros(self, shape: tuple[int, ...], like: Array) -> Array:
        return np.zeros(shape, like.dtype)

    def matmul(self, left: Array, right: Array) -> Array:
        return left @ right

    def add_product(self, total: Array, left: Array, right: Array) -> None:
        total += left * right

    def subtract_product(self, total: Array, left: Array, right: Array) -> None:
        total -= left * right


class Derivatives(NamedTuple):
    """Which derivatives to carry."""

    directions: Array  # (m, inputs): the inputs' rates of change along each direction
    laplacian: int = 0  # the Laplacian sums over this many of the last directions; 0 for none


class Activation(NamedTuple):
    """What a hidden layer leaves for the backward pass."""

    source: Array  # the stack that went in
    weights: Array
    stack: Array  # and the one that came out
    cosine: Array
    slopes: Array  # (blocks, carried, units): the derivatives of its angles
    slopes_squared: Array  # their sum over the Laplacian's directions


def blocks_of(rows: Array, count: int) -> Array:
    """A view of (count * n, units) rows as (count, n, units)."""
    return rows.reshape(count, len(rows) // max(count, 1), rows.shape[1])


def propagate(
    layers: Sequence[Array],
    inputs: Array,
    derivatives: Derivatives | None = None,
    plain: int = 0,
    backend: Backend = Backend(),  # noqa: B008 (it holds no state)
    tape: list[Activation] | None = None,
) -> Array:
    """The network's stacked outputs at (n, inputs) points, of which the first `plain` get values only."""
    points, xp = len(inputs), backend.xp
    directions, laplacian = derivatives or (inputs[:0], 0)
    blocks = len(directions) + bool(laplacian)

    stack = backend.zeros((points + blocks * (points - plain), inputs.shape[1] + 1), inputs)
    stack[:points, :-1], stack[:points, -1] = inputs, 1
    blocks_of(stack[points:], blocks)[: len(directions), :, :-1] = directions[:, None]
    for layer in layers[:-1]:
        source, weights = stack, _with_constant_unit(layer, backend)
        angles = backend.matmul(source, weights.T)
        stack, slopes = xp.empty_like(angles), blocks_of(angles[points:], blocks)
        xp.sin(angles[:points], out=stack[:points])
        cosine: Array = xp.cos(angles[:points], out=angles[:points]) if blocks or tape is not None else None
        squared = None
        if blocks:
            xp.multiply(slopes, cosine[plain:], out=blocks_of(stack[points:], blocks))
        if laplacian:
            first, *others = slopes[-1 - laplacian : -1]
            squared = first * first
            for slope in others:
                backend.add_product(squared, slope, slope)
            backend.subtract_product(stack[plain - points :], stack[plain:points], squared)
        if tape is not None:
            tape.append(Activation(source, weights, stack, cosine, slopes, squared))
    return backend.matmul(layers[-1], stack.T).T


def _with_constant_unit(layer: Array, backend: Backend) -> Array:
    """One more unit, whose sine is 1 everywhere, for the next layer's bias to multiply."""
    weights = backend.zeros((len(layer) + 1, layer.shape[1]), layer)
    weights[:-1] = layer
    weights[-1, -1:] += math.pi / 2
    return weights
