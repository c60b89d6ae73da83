import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, drifting_vortices

from hfm_vtk.physics.declarations import State
from hfm_vtk.physics.operators import Jet, residual
from hfm_vtk.physics.problem import Problem
from hfm_vtk.physics.transport import SCALAR


def exact_jets(dimension):
    inputs = torch.rand(50, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    dye, velocity, pressure = drifting_vortices(inputs[:, 1:], inputs[:, 0], dimension, torch)

    def slopes(field):
        return torch.autograd.grad((field + 0 * inputs[:, 0] ** 3).sum(), inputs, create_graph=True)[0].T

    def jet(fields):
        first = torch.stack([slopes(field) for field in fields], 1)
        second = [sum(slopes(first[i, k])[i] for i in range(1, dimension + 1)) for k in range(len(fields))]
        return Jet(fields, first[0], first[1 : dimension + 1], torch.stack(second))

    return jet(dye[None]), jet(velocity.T), jet(pressure[None])


@pytest.mark.parametrize("as_numpy", [False, True])
@pytest.mark.parametrize("dimension", [2, 3])
def test_an_exact_flow_leaves_no_residual(dimension, as_numpy):
    jets = exact_jets(dimension)
    if as_numpy:
        jets = [Jet(*(part.detach().numpy() for part in jet)) for jet in jets]
    fields, problem = dict(zip(["concentration", "velocity", "pressure"], jets)), Problem.of([], [SCALAR], dimension)
    equations = problem.terms(State(**fields, viscosity=VISCOSITY, diffusivity=DIFFUSIVITY))
    assert max(abs(residual(terms.values())).max() for terms in equations.values()) < 1e-12
    assert min(abs(term).max() for name in ("transport", "momentum") for term in equations[name].values()) > 0.01

    wrong = problem.terms(State(**fields, viscosity=2 * VISCOSITY, diffusivity=2 * DIFFUSIVITY))
    assert abs(residual(wrong["transport"].values())).max() > 0.01
    assert abs(residual(wrong["momentum"].values())).max() > 0.01
