"""These also run on a GPU node, which has no VTK, Matplotlib or Hypothesis."""

import subprocess
import sys

import numpy as np
import pytest
import stirred_dye
import torch
from small_fits import as_shipped

import hfm_vtk
from hfm_vtk.fields.network import Backend, Derivatives, blocks_of, propagate
from hfm_vtk.files.packed import write_packed
from hfm_vtk.synthetic.spectral import solve_flow
from hfm_vtk.training.networks.network import random_layers
from hfm_vtk.training.runtime.device import Device

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

GPU = "cuda"
STEPS = 600


@pytest.fixture(scope="module", autouse=True)
def full_size():
    with as_shipped():
        yield


@pytest.fixture(scope="module")
def flow():
    return solve_flow(2, seed=3, size=64, snapshots=21)


def snapshots_of(flow):
    return hfm_vtk.Snapshots.from_arrays(flow.times, flow.points, flow.concentration)


def fit_on(device, flow, seed=0):
    fluid = flow.viscosity, flow.diffusivity
    return hfm_vtk.fit(snapshots_of(flow), *fluid, steps=STEPS, seed=seed, device=device, progress=False, anyway=True)


def velocity_of(model, flow):
    return np.array([model.predict(flow.points, time, "velocity")["velocity"] for time in flow.times])


def distance(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.fixture(scope="module")
def model(flow):
    return fit_on(GPU, flow)


def test_a_gpu_fit_is_as_good_as_a_cpu_fit(flow, model):
    assert model.describe()["device"].startswith(GPU)
    on_gpu, on_cpu = (distance(velocity_of(one, flow), flow.velocity) for one in (model, fit_on("cpu", flow)))
    assert on_gpu < min(0.15, 1.5 * on_cpu)


def test_a_gpu_fit_is_as_good_in_three_dimensions():
    flow = solve_flow(3, seed=3, size=24, wavenumber=1, viscosity=0.04, diffusivity=0.04, snapshots=21)
    on_gpu, on_cpu = (distance(velocity_of(fit_on(device, flow), flow), flow.velocity) for device in (GPU, "cpu"))
    assert on_gpu < min(0.5, 1.5 * on_cpu)


def test_a_gpu_fits_detailed_pictures_as_a_cpu_does():
    eddies, inner = stirred_dye.Eddies(), stirred_dye.grid(60, 50) + 10
    snapshots = eddies.snapshots(stirred_dye.grid(80, 72), np.arange(-2.0, 3))
    on_gpu, on_cpu = (eddies.errors(stirred_dye.fit(snapshots, device=name), inner, 0)[0] for name in (GPU, "cpu"))
    assert on_gpu < min(0.03, 1.5 * on_cpu)


def test_the_seed_decides_a_gpu_fit(flow, model):
    first = velocity_of(model, flow)
    np.testing.assert_array_equal(velocity_of(fit_on(GPU, flow), flow), first)
    assert distance(velocity_of(fit_on(GPU, flow, seed=1), flow), first) > 1e-3


def test_the_command_fits_a_packed_file_on_the_gpu(flow, tmp_path):
    packed, output = tmp_path / "cloud.npz", tmp_path / "flow.hfm"
    write_packed(packed, snapshots_of(flow))
    options = [f"--viscosity={flow.viscosity}", f"--diffusivity={flow.diffusivity}", f"--steps={STEPS}"]
    subprocess.run([sys.executable, "-m", "hfm_vtk", "fit", packed, "-o", output, "--anyway", *options], check=True)
    model = hfm_vtk.load(output, anyway=True)
    assert model.describe()["device"].startswith(GPU)
    assert distance(velocity_of(model, flow), flow.velocity) < 0.15


class TenBitProducts(Backend):
    """What TF32 does: the factors of a product keep ten bits after the leading one."""

    def matmul(self, left, right):
        left, right = (np.ldexp(np.round(share * 2**11), power - 11) for share, power in map(np.frexp, (left, right)))
        return left @ right


@pytest.fixture(params=["highest", "high"])
def users_precision(request):
    """With "high", which many scripts and containers set, PyTorch may use TF32."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(request.param)
    yield request.param
    torch.set_float32_matmul_precision(before)


def test_the_laplacian_keeps_single_precision(users_precision):
    generator = torch.Generator().manual_seed(0)
    layers = random_layers([4, *[127] * 5, 8], 3.0, generator)
    tensors = [torch.randn(4096, 4, generator=generator), torch.eye(4), *layers]

    def laplacian(arrays, backend):
        points, directions, *layers = arrays
        return blocks_of(propagate(layers, points, Derivatives(directions, laplacian=3), backend=backend), 6)[-1]

    with Device(GPU) as device:
        found = laplacian([tensor.to(device.place) for tensor in tensors], device.backend).cpu().numpy()
    doubles = [tensor.double().numpy() for tensor in tensors]
    exact = laplacian(doubles, Backend())
    assert distance(found, exact) < 5e-5 < distance(laplacian(doubles, TenBitProducts()), exact)
    assert torch.get_float32_matmul_precision() == users_precision
