import numpy as np
import pytest
import torch
from exact_flows import exact_snapshots

from hfm_vtk.training.backend import Device, TorchBackend
from hfm_vtk.training.balance import Balance
from hfm_vtk.training.loss import Loss
from hfm_vtk.training.pools import fill_pools


@pytest.mark.parametrize("lit", [False, True])
@pytest.mark.parametrize("dimension", [2, 3])
def test_the_pulls_through_the_equations_equal_autograd(dimension, lit):
    snapshots, device, generator = exact_snapshots(dimension), Device("cpu"), torch.Generator().manual_seed(0)
    device.backend = TorchBackend()
    pools = fill_pools(snapshots, range(len(snapshots)), snapshots.times, 0, None, device.place, None)
    balance, fluid = Balance(pools), torch.tensor([0.3, 0.7], requires_grad=True)
    balance.gains.uniform_(0.5, 2, generator=generator)
    outputs = [1, dimension + 1, 1][: 2 + lit]
    jets = [torch.randn(dimension + 3, k, 9, generator=generator, requires_grad=True) for k in outputs]
    loss = Loss(balance, fluid, pools.scales, device)
    fields = loss.fields(jets)
    pull = torch.randn(fields.residuals.shape, generator=generator)
    expected = torch.autograd.grad(fields.residuals, [*jets, fluid], pull)
    found = loss.pull_through_residuals(jets, fields, pull)
    assert not np.isclose(pools.scales.black, 0, atol=1e-4)
    torch.testing.assert_close([*found.jets, found.fluid], list(expected), atol=1e-4, rtol=1e-4)
