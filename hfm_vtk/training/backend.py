"""All that depends on the device: its kernels, its threads and its way of repeating a step."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..core.errors import InputError
from ..core.network import Backend


class TorchBackend(Backend):
    xp = torch

    def empty(self, rows: int, like: Tensor) -> Tensor:  # type: ignore[override]
        return like.new_empty((rows, like.shape[1]))

    def add_product(self, total: Tensor, left: Tensor, right: Tensor, factor: float) -> None:
        total.addcmul_(left, right, value=factor)


class X86Backend(TorchBackend):
    """PyTorch's products and sines go to MKL, which runs at half speed on AMD. oneDNN's and NumPy's do not."""

    def sin(self, angle: Tensor, out: Tensor) -> None:
        np.sin(angle.numpy(), out=out.numpy())

    def cos(self, angle: Tensor, out: Tensor) -> None:
        np.cos(angle.numpy(), out=out.numpy())

    def matmul(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")


def choose_device(name: str | None) -> torch.device:
    device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= present[device.type]:
        raise InputError(f"--device {name}: PyTorch finds no such device here. Leave the option out, or give cpu.")
    return device


def backend_for(device: torch.device) -> TorchBackend:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    return X86Backend() if device.type == "cpu" and x86 else TorchBackend()


def repeatable(work: Callable[[], None], generator: torch.Generator) -> Callable[[], None]:
    """On CUDA, `work` as one graph, which saves launching its kernels one by one. It must have run before."""
    if generator.device.type != "cuda":
        return work
    graph = torch.cuda.CUDAGraph()
    graph.register_generator_state(generator)
    with torch.cuda.device(generator.device), torch.cuda.graph(graph, stream=torch.cuda.Stream()):
        work()
    return graph.replay
