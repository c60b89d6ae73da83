"""Transport, momentum and continuity, for 2D and 3D, in operations that NumPy and PyTorch share."""

from __future__ import annotations

from typing import NamedTuple

from .network import Array


class Jet(NamedTuple):
    """A field with k components at n points in d dimensions, with its derivatives."""

    value: Array  # (k, n)
    dt: Array  # (k, n)
    grad: Array  # (d, k, n)
    lap: Array  # (k, n)


class Terms(NamedTuple):
    """The terms of each equation. They add up to its residual, and their sizes say what a small residual is."""

    transport: tuple[Array, ...]  # each (1, n)
    momentum: tuple[Array, ...]  # each (d, n)
    continuity: tuple[Array, ...]  # each (1, n)


def terms(dye: Jet, velocity: Jet, pressure_gradient: Array, viscosity: Array, diffusivity: Array) -> Terms:
    def carried(field: Jet, diffusion: Array) -> tuple[Array, ...]:
        return field.dt, (velocity.value[:, None] * field.grad).sum(0), -diffusion * field.lap

    return Terms(
        transport=carried(dye, diffusivity),
        momentum=(*carried(velocity, viscosity), pressure_gradient),
        # Positional, because NumPy and PyTorch name these arguments differently.
        continuity=tuple(velocity.grad.diagonal(0, 0, 1).T[:, None]),
    )


def residual(equation: tuple[Array, ...]) -> Array:
    return sum(equation[1:], equation[0])
