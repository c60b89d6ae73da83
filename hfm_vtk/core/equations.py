"""Transport, momentum and continuity, for 2D and 3D, in operations that NumPy and PyTorch share."""

from __future__ import annotations

from collections.abc import Sequence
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


def linear_terms(dt: Array, lap: Array, diffusion: Array) -> tuple[Array, Array]:
    """Change and diffusion. They hold for a series' coefficients as for its values, and along a path as at rest."""
    return dt, -diffusion * lap


def advection(velocity: Sequence[Array], grad: Sequence[Array]) -> Array:
    return residual([u * slope for u, slope in zip(velocity, grad)])


def carried_terms(field: Jet, velocity: Array, diffusion: Array) -> tuple[Array, ...]:
    """Of a field that the flow carries and that diffuses."""
    change, spreading = linear_terms(field.dt, field.lap, diffusion)
    return change, advection(velocity, field.grad), spreading


def stretching(vorticity: Sequence[Array], grad: Sequence[Sequence[Array]]) -> list[Array]:
    """What the curl of momentum has in 3D beside the carried vorticity. Its planes are xy, xz and yz.

    `grad[i][j]` is du_i/dx_j.
    """
    xy, xz, yz = vorticity
    x, y, z = (advection((yz, -xz, xy), row) for row in grad)
    return [-z, y, -x]


def terms(dye: Jet, velocity: Jet, pressure_gradient: Array, viscosity: Array, diffusivity: Array) -> Terms:
    return Terms(
        transport=carried_terms(dye, velocity.value, diffusivity),
        momentum=(*carried_terms(velocity, velocity.value, viscosity), pressure_gradient),
        # Positional, because NumPy and PyTorch name these arguments differently.
        continuity=tuple(velocity.grad.diagonal(0, 0, 1).T[:, None]),
    )


def residual(equation: Sequence[Array]) -> Array:
    return sum(equation[1:], equation[0])
