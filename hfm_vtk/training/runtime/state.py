"""What training changes, as tensors by name."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


def copies_of(state: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}


def restore(state: Mapping[str, Tensor], copies: Mapping[str, np.ndarray]) -> None:
    """Raises ValueError, and changes nothing, unless the names and shapes are the very same."""
    wanted, found = ({(name, tuple(own.shape)) for name, own in arrays.items()} for arrays in (state, copies))
    if wanted != found:
        raise ValueError(f"the state differs in {', '.join(sorted({name for name, _ in wanted ^ found}))}")
    for name, tensor in state.items():
        tensor.copy_(torch.from_numpy(copies[name]))
