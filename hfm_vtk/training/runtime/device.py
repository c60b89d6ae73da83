"""All that depends on the device: its kernels, its threads and its way of repeating a step."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Array
from ...fields.network import Backend
from .distributed import Group, launched
from .products import on_rows, over_rows

Work = Callable[[dict[str, Tensor]], tuple[Tensor, ...]]


class TorchBackend(Backend):
    xp = torch

    def array(self, tensor: Tensor) -> Array:
        """The same memory, as this backend takes it."""
        return tensor

    def zeros(self, shape: tuple[int, ...], like: Tensor) -> Tensor:
        return like.new_zeros(shape)

    def over_rows(self, left: Tensor, right: Tensor) -> Tensor:
        return over_rows(left, right)

    def add_product(self, total: Tensor, left: Tensor, right: Tensor) -> None:
        total.addcmul_(left, right)

    def subtract_product(self, total: Tensor, left: Tensor, right: Tensor) -> None:
        total.addcmul_(left, right, value=-1)


class CpuBackend(Backend):
    """On arrays this small a call's own cost counts, and NumPy's is a third of PyTorch's.

    Products stay with PyTorch, whose threads can be told to leave the other network's cores alone.
    """

    def array(self, tensor: Tensor) -> Array:
        return tensor.numpy()

    def matmul(self, left: Array, right: Array) -> Array:
        return on_rows(torch.from_numpy(right.T), torch.from_numpy(left)).numpy()

    def over_rows(self, left: Array, right: Array) -> Array:
        return over_rows(torch.from_numpy(left), torch.from_numpy(right)).numpy()


class Device:
    """Where a fit runs. Use it as a context, which gives the user's PyTorch settings back afterwards."""

    def __init__(self, place: torch.device | str) -> None:
        self.place = torch.device(place)
        self.is_gpu = self.place.type != "cpu"
        self.backend: TorchBackend | CpuBackend = TorchBackend() if self.is_gpu else CpuBackend()
        self.group = Group(self.place)
        self._threads = torch.get_num_threads()
        self._graph: torch.cuda.CUDAGraph | None = None
        self.has_spare_cores = not self.is_gpu and self._threads > 1 and not launched()
        # Once it has freed a block this large, glibc stops giving a step's arrays back to the system after each step.
        np.empty(30_000_000, np.uint8)

    def __enter__(self) -> Device:
        # TF32 costs a Laplacian three digits, which is more than the residuals can spare.
        self._precision = torch.backends.cuda.matmul.fp32_precision
        torch.backends.cuda.matmul.fp32_precision = "ieee"
        return self

    def __exit__(self, *_: object) -> None:
        torch.backends.cuda.matmul.fp32_precision = self._precision
        if self._graph:
            # NCCL would wait for ever on a graph that still holds its collectives.
            self._graph.reset()
        self.group.disband()
        torch.set_num_threads(self._threads)

    def capture(self, work: Work, like: dict[str, Tensor]) -> Work:
        """On CUDA, `work` as one graph, which saves launching its kernels one by one. It must have run before."""
        if self.place.type != "cuda":
            return work
        graph = self._graph = torch.cuda.CUDAGraph()
        inputs = {name: tensor.clone() for name, tensor in like.items()}
        with torch.cuda.device(self.place), torch.cuda.graph(graph, stream=torch.cuda.Stream()):
            outputs = work(inputs)

        def replay(given: dict[str, Tensor]) -> tuple[Tensor, ...]:
            for name, tensor in inputs.items():
                tensor.copy_(given[name])
            graph.replay()
            return outputs

        return replay
