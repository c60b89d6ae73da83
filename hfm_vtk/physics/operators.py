"""Fields with their derivatives, and the operators on them, in what NumPy and PyTorch share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.arrays import Array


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


def residual(terms: Iterable[Array]) -> Array:
    first, *others = terms
    return sum(others, first)


def advection(velocity: Sequence[Array], grad: Sequence[Array]) -> Array:
    return residual(u * slope for u, slope in zip(velocity, grad))


def diffusion(lap: Array, coefficient: Array) -> Array:
    return -coefficient * lap


def divergence(vector: Jet) -> Array:
    return residual(slopes[axis][None] for axis, slopes in enumerate(vector.grad))


def linear_terms(dt: Array, lap: Array, coefficient: Array) -> tuple[Array, Array]:
    """Change and diffusion. They hold for a series' coefficients as for its values, and along a path as at rest."""
    return dt, diffusion(lap, coefficient)


def carried_terms(field: Jet, velocity: Array, coefficient: Array) -> dict[str, Array]:
    """Of a field that the flow carries and that diffuses."""
    change, spreading = linear_terms(field.dt, field.lap, coefficient)
    return {"change": change, "advection": advection(velocity, field.grad), "diffusion": spreading}


def stretching(vorticity: Sequence[Array], grad: Sequence[Sequence[Array]]) -> list[Array]:
    """What the curl of momentum has in 3D beside the carried vorticity. Its planes are xy, xz and yz.

    `grad[i][j]` is du_i/dx_j.
    """
    xy, xz, yz = vorticity
    x, y, z = (advection((yz, -xz, xy), row) for row in grad)
    return [-z, y, -x]
