"""The processes that share one fit under `torchrun`. A process on its own is a group of one."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ...core.errors import FitError

_PATIENCE = timedelta(minutes=10)  # ranks may take very different times to read their data


def launched() -> bool:
    return dist.is_available() and (dist.is_initialized() or dist.is_torchelastic_launched())


def leads() -> bool:
    """Whether this is the process that reports and writes."""
    return not launched() or (dist.get_rank() if dist.is_initialized() else int(os.environ["RANK"])) == 0


def _together(collective: Callable[[], object]) -> None:
    try:
        collective()
    except RuntimeError as error:
        raise FitError("Another process of this fit has stopped. Start them all again with --resume.") from error


class Group:
    def __init__(self, place: torch.device) -> None:
        self._place = place
        self._founded = launched() and not dist.is_initialized()
        if self._founded:
            if place.type == "cuda":
                torch.cuda.set_device(place)
            dist.init_process_group("nccl" if place.type == "cuda" else "gloo", timeout=_PATIENCE)
        self.rank: int = dist.get_rank() if launched() else 0
        self.size: int = dist.get_world_size() if launched() else 1

    def disband(self) -> None:
        if self._founded:
            dist.destroy_process_group()

    def average(self, tensors: list[Tensor]) -> None:
        self._exchange(tensors, lambda flat: dist.all_reduce(flat.div_(self.size)))

    def follow_leader(self, tensors: list[Tensor]) -> None:
        self._exchange(tensors, lambda flat: dist.broadcast(flat, 0))

    def greatest(self, *values: float) -> list[float]:
        """Ranks have their own clocks and signals, but must take the same steps."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64, device=self._place)
        self._exchange([shared], lambda flat: dist.all_reduce(flat, dist.ReduceOp.MAX))
        return shared.tolist()

    def gather(self, own: Any) -> list[Any]:
        """Every rank's object."""
        shared = [own] * self.size
        if self.size > 1:
            _together(lambda: dist.all_gather_object(shared, own))
        return shared

    def _exchange(self, tensors: list[Tensor], collective: Callable[[Tensor], object]) -> None:
        if self.size == 1:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        _together(lambda: collective(flat))
        for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors])):
            tensor.copy_(part.view_as(tensor))
