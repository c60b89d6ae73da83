"""All that depends on the device: its kernels, its threads and its way of repeating a step."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.errors import InputError
from ..core.network import Backend
from .team import Team, launched

# PyTorch 2.9 renamed this setting, and raises on the old name once the new one has been used.
_PRECISION, _EXACT = ("fp32_precision", "ieee") if torch.__version__ >= "2.9" else ("allow_tf32", False)


class TorchBackend(Backend):
    xp = torch

    def empty(self, shape: tuple[int, ...], like: Tensor) -> Tensor:
        return like.new_empty(shape)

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


class Device:
    """Where a fit runs. Use it as a context, which gives the user's PyTorch settings back afterwards."""

    def __init__(self, name: str | None) -> None:
        self.place = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        if self.place == torch.device("cuda") and launched():
            self.place = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
        if (self.place.index or 0) >= present[self.place.type]:
            raise InputError(f"--device {name}: PyTorch finds no such device here. Leave the option out, or give cpu.")
        if self.place.type == "mps" and torch.__version__ < "2.9":
            raise InputError("--device mps needs PyTorch 2.9 or newer. Upgrade it, or give cpu.")
        self.is_gpu = self.place.type != "cpu"
        x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX") and torch.backends.mkldnn.is_available()
        self.backend = X86Backend() if x86 and not self.is_gpu else TorchBackend()
        self.team = Team(self.place)
        self._threads = torch.get_num_threads()
        self._graph: torch.cuda.CUDAGraph | None = None
        self._worker: ThreadPoolExecutor | None = None

    def __enter__(self) -> Device:
        # TF32 costs a Laplacian three digits, which is more than the residuals can spare.
        self._precision = getattr(torch.backends.cuda.matmul, _PRECISION)
        setattr(torch.backends.cuda.matmul, _PRECISION, _EXACT)
        if not self.is_gpu and self._threads > 1 and self.team.size == 1:
            torch.set_num_threads(self._threads // 2)
            self._worker = ThreadPoolExecutor(1)
        return self

    def __exit__(self, *_: object) -> None:
        setattr(torch.backends.cuda.matmul, _PRECISION, self._precision)
        if self._graph:
            # NCCL would wait for ever on a graph that still holds its collectives.
            self._graph.reset()
        self.team.disband()
        if self._worker:
            self._worker.shutdown()
            torch.set_num_threads(self._threads)

    def together(self, first: Callable[[], Any], second: Callable[[], Any]) -> tuple[Any, Any]:
        """Both results. The operations are too small to share well between cores, so each task gets half the cores."""
        if not self._worker:
            return first(), second()
        pending = self._worker.submit(second)
        return first(), pending.result()

    def capture(self, work: Callable[[], None], generator: torch.Generator) -> Callable[[], None] | None:
        """On CUDA, `work` as one graph, which saves launching its kernels one by one. It must have run before."""
        if self.place.type != "cuda":
            return None
        with torch.cuda.device(self.place):
            self._graph = torch.cuda.CUDAGraph()
            self._graph.register_generator_state(generator)
            with torch.cuda.graph(self._graph, stream=torch.cuda.Stream()):
                work()
        return self._graph.replay
