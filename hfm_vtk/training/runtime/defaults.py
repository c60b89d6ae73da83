"""PyTorch as a fit expects it, whatever the user's program has set or done before."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

_IMPORTED_BY = os.getpid()


@contextmanager
def usual_defaults() -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.enter_context(torch.inference_mode(False))
        # On CUDA some products go to Triton, whose import crashes a process in which VTK has rendered off screen.
        stack.enter_context(torch.backends.python_native.triton.disabled())  # type: ignore[attr-defined]
        # Only where it is needed, since it slows every call.
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        if _is_forked():
            # OpenMP would wait for ever for the parent's threads, which a fork does not copy.
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def _is_forked() -> bool:
    return os.getpid() != _IMPORTED_BY or type(multiprocessing.current_process()).__name__ == "ForkProcess"
