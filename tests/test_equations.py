import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, drifting_vortices

from hfm_vtk.core.equations import Jet, residual, terms


def exact_jets(dimension):
    inputs = torch.rand(50, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    dye, velocity, pressure = drifting_vortices(inputs[:, 1:], inputs[:, 0], dimension, torch)

    def slopes(field):
        return torch.autograd.grad((field + 0 * inputs[:, 0] ** 3).sum(), inputs, create_graph=True)[0].T

    def jet(fields):
        first = torch.stack([slopes(field) for field in fields], 1)
        second = [sum(slopes(first[i, k])[i] for i in range(1, dimension + 1)) for k in range(len(fields))]
        return Jet(fields, first[0], first[1 : dimension + 1], torch.stack(second))

    return jet(dye[None]), jet(velocity.T), jet(pressure[None]).grad[:, 0]


@pytest.mark.parametrize("as_numpy", [False, True])
@pytest.mark.parametrize("dimension", [2, 3])
def test_an_exact_flow_leaves_no_residual(dimension, as_numpy):
    dye, velocity, pressure_gradient = exact_jets(dimension)
    if as_numpy:
        dye, velocity = (Jet(*(part.detach().numpy() for part in jet)) for jet in (dye, velocity))
        pressure_gradient = pressure_gradient.detach().numpy()
    for equation in terms(dye, velocity, pressure_gradient, VISCOSITY, DIFFUSIVITY):
        assert abs(residual(equation)).max() < 1e-12 < 0.1 < abs(equation[0]).max()

    wrong = terms(dye, velocity, pressure_gradient, 2 * VISCOSITY, 2 * DIFFUSIVITY)
    assert abs(residual(wrong.transport)).max() > 0.01
    assert abs(residual(wrong.momentum)).max() > 0.01
