"""Which device a fit can really use. PyTorch also lists GPUs that are too old, full, or another process's."""

from __future__ import annotations

import os
from collections.abc import Callable

import torch

from ...core.errors import InputError
from .distributed import launched

# The allocators of CUDA, of its libraries, of MPS and of the host.
_NO_MEMORY = ("out of memory", "ALLOC_FAILED", "can't allocate memory", "not enough memory")


def choose_place(name: str | None, say: Callable[[str], None]) -> torch.device:
    """Only a GPU that nobody asked for gives way to the CPU, and only in a lone process: ranks must choose alike."""
    place = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    if place.type == "cpu":
        return place
    present = torch.cuda.device_count() if place.type == "cuda" else int(torch.backends.mps.is_available())
    if present and place == torch.device("cuda") and launched():
        place = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if place.index >= present:
            raise InputError(
                f"Each rank needs its own GPU, and this machine has {present}. "
                f"Give torchrun --nproc-per-node {present}, or give --device cpu."
            )
    if name and (place.index or 0) >= present:
        raise InputError(f"--device {name}: PyTorch finds no such device here. Leave the option out, or give cpu.")
    try:
        _try_out(place)
    except Exception as error:  # PyTorch raises assertions and classes of its own here too.
        fault = f"PyTorch cannot use the GPU ({_first_sentence(error)})"
        if name or launched():
            raise InputError(f"{fault}. Mend that, or give --device cpu.") from error
        say(f"{fault}, so the fit runs on the CPU.")
        return torch.device("cpu")
    return place


def lacks_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(words in str(error) for words in _NO_MEMORY)


def _try_out(place: torch.device) -> None:
    """A kernel of PyTorch's and one of the matrix library's. Their errors show only once the result is fetched."""
    ones = torch.ones(8, 8, device=place)
    (ones @ ones).sum().item()


def _first_sentence(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
