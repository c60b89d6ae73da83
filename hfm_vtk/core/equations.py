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

    @classmethod
    def of(cls, blocks: Array) -> Jet:
        """From a network's blocks, (d + 3, k, n)."""
        return cls(blocks[0], blocks[1], blocks[2:-1], blocks[-1])


class Terms(NamedTuple):
    """The terms of each equation. They add up to its residual, and their sizes say what a small residual is."""

    transport: tuple[Array, ...]  # each (1, n)
    momentum: tuple[Array, ...]  # each (d, n)
    continuity: tuple[Array, ...]  # each (1, n)


def evenly_lit(recorded: Jet, light: Jet, black: float) -> Jet:
    """The dye behind a recording, in the recording's local units, where `light` is the logarithm of a fixed gain."""
    signal = recorded.value - black
    curvature = signal * ((light.grad * light.grad).sum(0) - light.lap) - 2 * (light.grad * recorded.grad).sum(0)
    return Jet(recorded.value, recorded.dt, recorded.grad - signal * light.grad, recorded.lap + curvature)


def carried_terms(field: Jet, velocity: Array, diffusion: Array) -> tuple[Array, ...]:
    """Of a field that the flow carries and that diffuses."""
    return field.dt, (velocity[:, None] * field.grad).sum(0), -diffusion * field.lap


def terms(dye: Jet, velocity: Jet, pressure_gradient: Array, viscosity: Array, diffusivity: Array) -> Terms:
    return Terms(
        transport=carried_terms(dye, velocity.value, diffusivity),
        momentum=(*carried_terms(velocity, velocity.value, viscosity), pressure_gradient),
        # Positional, because NumPy and PyTorch name these arguments differently.
        continuity=tuple(velocity.grad.diagonal(0, 0, 1).T[:, None]),
    )


def residual(equation: tuple[Array, ...]) -> Array:
    return sum(equation[1:], equation[0])
