"""The compiled algebra is the declared physics, and its gradients are autograd's."""

import numpy as np
import pytest
import torch

from hfm_vtk.physics.effects import EFFECTS
from hfm_vtk.physics.operators import residual
from hfm_vtk.physics.parameters import Flag, Numbers, Vector
from hfm_vtk.physics.problem import Problem
from hfm_vtk.training.loss.algebra import Algebra
from hfm_vtk.training.optimisers.extrapolation import Extrapolation
from hfm_vtk.training.optimisers.soap import Pace, Soap
from hfm_vtk.training.runtime.budget import Budget
from hfm_vtk.training.runtime.state import copies_of, restore


def components_of(problem):
    def count(own):
        return problem.dimension if isinstance(own, Vector) else len(own.parts) if isinstance(own, Numbers) else 1

    parameters = {name: count(own) for name, own in problem.parameters.items() if not isinstance(own, Flag)}
    return parameters | {name: 1 for effect in problem.effects for name in effect.constants}


@pytest.mark.parametrize("effects", [EFFECTS[:2], EFFECTS], ids=["plain", "everything"])
@pytest.mark.parametrize("dimension", [2, 3])
def test_the_compiled_residuals_and_their_gradients_equal_autograd(dimension, effects):
    problem, generator = Problem(effects, dimension), torch.Generator().manual_seed(0)

    def random(*shape):
        return (0.2 + torch.rand(shape, generator=generator, dtype=torch.float64)).requires_grad_()

    values = {name: random(count, 1) for name, count in components_of(problem).items()}
    blocks = {
        name: random(dimension + 3 if fields[0].derivatives else 1, len(problem.outputs(name)), 9)
        for name, fields in problem.networks.items()
    }
    state = problem.state(blocks, values)
    expected = torch.cat([residual(own.values()) for own in problem.terms(state).values()])
    cotangents, learnable = random(*expected.shape), [name for name, own in problem.parameters.items() if own.inferable]
    penalty = sum(0.7 * own(state).expand(-1, 9).sum() for own in problem.penalties.values())
    slopes = torch.autograd.grad(
        (expected * cotangents).sum() + penalty, [*blocks.values(), *map(values.get, learnable)]
    )

    algebra = Algebra(problem, components_of(problem), torch)
    rows, numbers = algebra.rows_of(blocks), torch.cat([*values.values()])[:, 0]
    torch.testing.assert_close(algebra.forward(rows, numbers)[0], expected)
    on_blocks, on_values = algebra.backward(rows, numbers, [*cotangents, *[0.7] * len(problem.penalties)])
    torch.testing.assert_close([*on_blocks.values(), *on_values.view(-1, 1, 1)], list(slopes))


def test_a_state_is_restored_whole_or_not_at_all():
    state = {"a": torch.zeros(2), "b": torch.zeros(3)}
    copies = copies_of({"a": torch.ones(2), "b": torch.ones(3)})
    for wrong in ({"a": copies["a"]}, {**copies, "c": copies["a"]}, {**copies, "b": np.ones(1)}):
        with pytest.raises(ValueError, match="differs"):
            restore(state, wrong)
        assert not state["a"].any()
    restore(state, copies)
    assert state["a"].all() and state["b"].all()


def test_soap_descends_a_valley_that_is_askew_and_a_hundred_times_narrower_than_long():
    generator = torch.Generator().manual_seed(0)
    left, right = (
        torch.linalg.qr(torch.randn(6, 6, generator=generator))[0] * torch.logspace(0, -1, 6) for _ in range(2)
    )
    target = torch.randn(1, 6, 6, generator=generator)
    soap, pace, budget = Soap(torch.zeros(1, 6, 6)), Pace(torch.device("cpu")), Budget(600, 0)
    while budget.done < 1:
        share, steps = budget.next_round(10)
        pace.set(0.05 * share, budget.taken)
        for _ in range(steps):
            soap.gradient.copy_(left @ left.T @ (soap.weights - target) @ right @ right.T)
            soap.step(pace)
            soap.note_gradient()
        soap.turn_bases()
        budget.spend(steps)
    assert (soap.weights - target).norm() < 0.02 * target.norm()


@pytest.mark.parametrize(("taken", "share", "least", "most"), [(10, 1, 1, 1.1), (20_000, 1, 8, 10), (20_000, 0, 1, 1)])
def test_a_steady_drift_is_amplified_only_once_warm_and_until_the_end(taken, share, least, most):
    weights = torch.zeros(1, dtype=torch.float64)
    extrapolation = Extrapolation([weights])
    for _ in range(500):
        before = float(weights)
        extrapolation.begin_round()
        weights += 1
        extrapolation.end_round(4, share, taken, 10)
    assert least <= float(weights) - before <= most
