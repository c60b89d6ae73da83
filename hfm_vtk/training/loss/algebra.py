"""A problem's residuals and their gradients, as straight lines of elementwise operations.

SymPy differentiates the declared terms once. Autograd would give the same, but it takes longer over these few small
arrays than the networks' products do.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy

from ...core.arrays import Array
from ...physics.operators import residual
from ...physics.problem import Problem


class Algebra:
    """Its functions take the networks' outputs as rows, and the parameters' components as one vector."""

    def __init__(self, problem: Problem, components: Mapping[str, int], xp: Any) -> None:
        self._xp, dimension = xp, problem.dimension
        self._shapes = {
            name: (dimension + 3 if fields[0].derivatives else 1, len(problem.outputs(name)))
            for name, fields in problem.networks.items()
        }
        blocks = {name: sympy.symarray(name, (*shape, 1)) for name, shape in self._shapes.items()}
        values = {name: sympy.symarray(f"given_{name}", (count, 1)) for name, count in components.items()}
        state = problem.state(blocks, values)
        residuals = {name: residual(terms.values()).ravel() for name, terms in problem.terms(state).items()}
        self.equations = [name for name, rows in residuals.items() for _ in rows]  # of each row
        steepness = [np.square(getattr(state, own.steep).grad).sum() for own in problem.equations.values()]
        rows, outputs, numbers = (list(np.concatenate([*own.values()], None)) for own in (residuals, blocks, values))
        self._forward = _compiled([outputs, numbers], [*rows, *steepness], xp)

        cotangents, zero = list(sympy.symarray("cotangent", len(rows))), sympy.Symbol("zero")
        penalties = [penalty(state).sum() for penalty in problem.penalties.values()]
        cotangents, rows = cotangents + list(sympy.symarray("weight", len(penalties))), rows + penalties
        learnable = [name for name, own in problem.parameters.items() if own.inferable]
        slopes = [
            sympy.Add(*(weight * row.diff(symbol) for weight, row in zip(cotangents, rows) if row.has(symbol)))
            for symbol in [*outputs, *(values[name].item() for name in learnable)]
        ]
        self._backward = _compiled([outputs, numbers, cotangents, zero], [own or zero for own in slopes], xp)

    def rows_of(self, blocks: Mapping[str, Array]) -> list[Array]:
        return [row for name in self._shapes for row in blocks[name].reshape(-1, blocks[name].shape[-1])]

    def forward(self, rows: list[Array], values: Array) -> tuple[Array, Array]:
        """The residuals, and for each equation the squared gradient of its steep field."""
        found = self._xp.stack(self._forward(rows, values))
        return found[: len(self.equations)], found[len(self.equations) :]

    def backward(self, rows: list[Array], values: Array, cotangents: Sequence[Array]) -> tuple[dict[str, Array], Array]:
        """From the cotangents of the residuals and then the penalties, those of the networks and the parameters."""
        found, blocks = self._xp.stack(self._backward(rows, values, cotangents, 0 * rows[0])), {}
        for name, (count, outputs) in self._shapes.items():
            blocks[name], found = found[: count * outputs].reshape(count, outputs, -1), found[count * outputs :]
        return blocks, found.sum(1)


def _compiled(arguments: list[Any], expressions: list[Any], xp: Any) -> Any:
    functions = {name: getattr(xp, name) for name in ("exp", "log", "sqrt")}
    return sympy.lambdify(arguments, expressions, [functions], cse=True, docstring_limit=0)


@cache
def algebra_of(problem: Problem, components: tuple[tuple[str, int], ...], xp: Any) -> Algebra:
    return Algebra(problem, dict(components), xp)
