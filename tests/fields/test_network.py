import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hfm_vtk.fields.network import Derivatives, blocks_of, propagate
from hfm_vtk.training.networks.network import Network, Outputs, random_layers
from hfm_vtk.training.runtime import products
from hfm_vtk.training.runtime.device import Device, TorchBackend


def by_autograd(layers, points, directions):
    """The value, each directional derivative and the Laplacian, (d + 3, k, n), by nested differentiation."""
    moves = torch.zeros(len(points), len(directions), dtype=points.dtype, requires_grad=True)
    values = points + moves @ directions
    for k, layer in enumerate(layers):
        values = (torch.sin(values) if k else values) @ layer[:, :-1].T + layer[:, -1]

    def slopes(field):
        return torch.autograd.grad(field.sum(), moves, create_graph=True)[0].T

    def jet(field):
        first = slopes(field)
        return torch.stack([field, *first, sum(slopes(first[i])[i] for i in range(1, len(first)))])

    return torch.stack([jet(field) for field in values.T], 1)


def random_case(seed, dimension, widths, dtype):
    generator = torch.Generator().manual_seed(seed)
    layers = random_layers([dimension + 1, *widths, 3], 2.0, generator)
    layers = [(layer + 0.2 * torch.randn(layer.shape, generator=generator)).to(dtype) for layer in layers]
    plain, carried = torch.randn(12, dimension + 1, generator=generator, dtype=dtype).split([5, 7])
    return layers, plain, carried, torch.diag(0.5 + torch.rand(dimension + 1, generator=generator, dtype=dtype))


def assert_passes_equal_autograd(device, layers, plain, carried, directions, tolerance):
    network, array = Network(layers, directions, device), device.backend.array
    layers = [layer.clone().requires_grad_() for layer in network.layers]
    expected = by_autograd(layers, plain, directions)[0], by_autograd(layers, carried, directions)
    cotangents = Outputs(*(torch.cos(7 * part.detach()) for part in expected))
    found = network.forward(array(plain), array(carried))
    torch.testing.assert_close(tuple(map(torch.as_tensor, found)), expected, atol=tolerance, rtol=tolerance)
    network.backward(Outputs(*map(array, cotangents)))
    gradients = list(torch.autograd.grad(expected, layers, cotangents))
    torch.testing.assert_close(network.gradients, gradients, atol=tolerance, rtol=tolerance)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 999), st.sampled_from([2, 3]), st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_derivatives_and_their_gradients_equal_autograd(seed, dimension, widths):
    device = Device("cpu")
    device.backend = TorchBackend()
    assert_passes_equal_autograd(device, *random_case(seed, dimension, widths, torch.float64), 1e-10)


@pytest.mark.parametrize("convolving", [False, True])
@pytest.mark.parametrize("dimension", [2, 3])
def test_either_kind_of_product_equals_autograd(dimension, convolving, monkeypatch):
    monkeypatch.setattr(products, "WIDE", convolving)
    monkeypatch.setattr(products, "LEAST_FOR_ONEDNN", 0)
    assert_passes_equal_autograd(Device("cpu"), *random_case(0, dimension, [15, 16, 31], torch.float32), 1e-3)


@pytest.mark.parametrize("dimension", [2, 3])
def test_numpy_gives_what_pytorch_gives(dimension):
    layers, _, points, directions = random_case(1, dimension, [8, 6], torch.float64)
    stack = propagate([layer.numpy() for layer in layers], points.numpy(), Derivatives(directions.numpy(), dimension))
    expected = by_autograd(layers, points, directions).detach().numpy()
    np.testing.assert_allclose(blocks_of(stack, dimension + 3).swapaxes(1, 2), expected, atol=1e-12)
