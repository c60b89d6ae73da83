"""The sizes of a fit's misfit, residuals and fields."""

from __future__ import annotations

from typing import NamedTuple

from ..core.equations import Jet, Terms, residual
from ..core.network import Array

_LEAST_GRADIENT = 0.2  # of the speed, over the region's spread


class Measures(NamedTuple):
    """Mean squares over the region, in the networks' units."""

    misfit: Array
    transport: Array
    momentum: Array
    continuity: Array
    transport_terms: Array
    momentum_terms: Array
    continuity_terms: Array  # the whole velocity gradient: in a plain shear the divergence's own terms vanish
    velocity: Array
    velocity_laplacian: Array
    dye_change: Array  # what diffusion does not explain
    dye_gradient: Array
    dye_laplacian: Array

    def least_speed(self) -> Array:
        """The dye's contours move no faster than the fluid, which gives a speed before the flow has one."""
        contours = self.dye_change / (self.dye_gradient + 1e-30)
        return ((self.velocity + contours + abs(self.velocity - contours)) / 2) ** 0.5

    def residuals(self) -> dict[str, float]:
        """Each equation's residual over the size of its terms."""
        # A uniform flow has no gradient to set its divergence against, and must not look compressible.
        sizes = self._replace(continuity_terms=self.continuity_terms + _LEAST_GRADIENT**2 * self.velocity)._asdict()
        return {name: float(sizes[name] / (sizes[f"{name}_terms"] + 1e-30)) ** 0.5 for name in Terms._fields}


def measure(misfit: Array, equations: Terms, c: Jet, u: Jet, volumes: Array = 1) -> Measures:
    def power(*fields: Array) -> Array:
        return (sum(field * field for field in fields) * volumes).sum() / fields[0].shape[-1]

    change, _, diffusion = equations.transport
    return Measures(
        misfit=(misfit * misfit).mean(),
        transport=power(residual(equations.transport)),
        momentum=power(residual(equations.momentum)),
        continuity=power(residual(equations.continuity)),
        transport_terms=power(*equations.transport),
        momentum_terms=power(*equations.momentum),
        continuity_terms=power(u.grad),
        velocity=power(u.value),
        velocity_laplacian=power(u.lap),
        dye_change=power(change + diffusion),
        dye_gradient=power(c.grad),
        dye_laplacian=power(c.lap),
    )
