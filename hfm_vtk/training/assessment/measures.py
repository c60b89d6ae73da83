"""The sizes of a fit's misfit, residuals and fields."""

from __future__ import annotations

from types import SimpleNamespace

from ...core.arrays import Array
from ...physics.declarations import State
from ...physics.operators import residual
from ...physics.problem import Problem
from ..tuning.checks import LEAST_GRADIENT

_PLAIN_TERMS = {"change", "advection", "diffusion", "pressure"}
# The dye's change is what is left to advection.
_OF_THE_FIELDS = ("velocity", "velocity_laplacian", "dye_change", "dye_gradient", "dye_laplacian")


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
    return ["misfit", *equations, *_OF_THE_FIELDS, "further_forces"]


def measure(problem: Problem, state: State, misfit: Array, volumes: Array = 1) -> Measures:
    def power(*fields: Array) -> Array:
        return (sum(field * field for field in fields) * volumes).sum() / state.velocity.value.shape[-1]

    equations, sizes = problem.terms(state), {"misfit": (misfit * misfit).sum() / misfit.shape[-1]}
    for name, terms in equations.items():
        size = problem.equations[name].size
        sizes[name] = power(residual(terms.values()))
        sizes[f"{name}_terms"] = power(size(state)) if size else power(*terms.values())
    u, change, slopes, curvature = state.velocity, *[0 * state.velocity.value] * 3
    if transport := equations.get("transport"):
        change = residual(term for name, term in transport.items() if name != "advection")
        slopes, curvature = state.concentration.grad, state.concentration.lap
    sizes.update(zip(_OF_THE_FIELDS, map(power, (u.value, u.lap, change, slopes, curvature))))
    if equations["momentum"].keys() <= _PLAIN_TERMS:
        return Measures(**sizes, further_forces=0 * sizes["velocity"])
    # A drag is as small as a flow that has yet to form, so it is taken at the speed that the dye shows.
    haste = Measures(**sizes).least_speed() / (sizes["velocity"] + 1e-30) ** 0.5
    momentum = problem.terms(State(**{**vars(state), "velocity": u._replace(value=haste * u.value)}))["momentum"]
    forces = [term for name, term in momentum.items() if name not in _PLAIN_TERMS]
    return Measures(**sizes, further_forces=power(0 * u.value, *forces))
