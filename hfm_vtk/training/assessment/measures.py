"""The sizes of a fit's misfit, residuals and fields."""

from __future__ import annotations

from types import SimpleNamespace

from ...core.arrays import Array
from ...physics.declarations import State
from ...physics.operators import residual
from ...physics.problem import Problem
from ..tuning.checks import LEAST_GRADIENT

_PLAIN_TERMS = ("change", "advection", "diffusion", "pressure")
_OF_THE_FLOW = ("velocity", "velocity_laplacian", "body_force")
_OF_THE_DYE = ("dye_change", "dye_gradient", "dye_laplacian")  # its change is what is not left to advection


class Measures(SimpleNamespace):
    """Mean squares over the region, in the networks' units."""

    def least_speed(self) -> Array:
        """The dye's contours move no faster than the fluid, which gives a speed before the flow has one."""
        contours = self.dye_change / (self.dye_gradient + 1e-30)
        return ((self.velocity + contours + abs(self.velocity - contours)) / 2) ** 0.5

    def residuals(self) -> dict[str, float]:
        """Each equation's residual over the size of its terms."""
        sizes = {name.removesuffix("_terms"): size for name, size in vars(self).items() if name.endswith("_terms")}
        sizes["continuity"] += LEAST_GRADIENT**2 * self.velocity
        return {name: float(getattr(self, name) / (size + 1e-30)) ** 0.5 for name, size in sizes.items()}


def measure_names(problem: Problem) -> list[str]:
    """In the order that `measure` gives them."""
    equations = [own for name in problem.equations for own in (name, f"{name}_terms")]
    return ["misfit", *equations, *_OF_THE_FLOW, *_OF_THE_DYE]


def measure(problem: Problem, state: State, misfit: Array, volumes: Array = 1) -> Measures:
    def power(*fields: Array) -> Array:
        return (sum(field * field for field in fields) * volumes).sum() / state.velocity.value.shape[-1]

    equations, sizes = problem.terms(state), {"misfit": (misfit * misfit).sum() / misfit.shape[-1]}
    for name, terms in equations.items():
        size = problem.equations[name].size
        sizes[name] = power(residual(terms.values()))
        sizes[f"{name}_terms"] = power(size(state)) if size else power(*terms.values())
    u, c = state.velocity, state.concentration
    forces = [term for name, term in equations["momentum"].items() if name not in _PLAIN_TERMS]
    sizes.update(zip(_OF_THE_FLOW, (power(u.value), power(u.lap), power(0 * u.value, *forces))))
    change = residual(term for name, term in equations["transport"].items() if name != "advection")
    sizes.update(zip(_OF_THE_DYE, map(power, (change, c.grad, c.lap))))
    return Measures(**sizes)
