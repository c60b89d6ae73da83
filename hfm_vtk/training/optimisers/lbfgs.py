"""L-BFGS for unknowns that are scaled so that the Hessian is about 2.

PyTorch's own imports Triton, which can crash a process in which VTK has rendered, and it passes over its history
four times for each pair. Here the recursion runs on inner products, so a step takes two matrix products.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from ..tuning.grid import MEMORY

Objective = Callable[[Tensor], tuple[float, Tensor]]  # gives the value and the gradient
_TRIES = 8


def descend(objective: Objective, position: Tensor) -> Iterator[None]:
    """Moves `position` downhill in place, and yields after each step. It ends when no step helps."""
    value, gradient = objective(position)
    history = position.new_zeros(2 * MEMORY, len(position))  # steps, then the changes of the gradient
    products, on_gradient = np.zeros((2 * MEMORY, 2 * MEMORY)), np.zeros(2 * MEMORY)
    slots: list[int] = []  # the oldest first
    scale = 0.5
    while True:
        mixture = position.new_tensor(_mixture(products, on_gradient, slots, scale))
        step = torch.addmv(gradient, history.T, mixture, beta=-scale, alpha=-1)
        slope = float(step @ gradient)
        if not slope < 0:
            return
        for _ in range(_TRIES):
            reached, following = objective(position + step)
            if reached <= value + 1e-4 * slope + 1e-6 * abs(value):
                break
            shorter = min(max(slope / (2 * (value + slope - reached)), 0.1), 0.5) if math.isfinite(reached) else 0.1
            step *= shorter
            slope *= shorter
        else:
            return
        position += step
        change, value, gradient = following - gradient, reached, following
        if float(step @ change) > 0:
            slot = slots.pop(0) if len(slots) == MEMORY else len(slots)
            slots.append(slot)
            history[slot], history[MEMORY + slot] = step, change
            earlier, on_gradient = on_gradient, _inner(history, gradient)
            on_change = on_gradient - earlier
            on_change[slot::MEMORY] = _inner(history[slot::MEMORY], change)
            products[MEMORY + slot] = products[:, MEMORY + slot] = on_change
            scale = on_change[slot] / on_change[MEMORY + slot]
        else:
            on_gradient = _inner(history, gradient)
        yield


def _inner(rows: Tensor, vector: Tensor) -> np.ndarray:
    return torch.mv(rows, vector).cpu().numpy().astype(float)


def _mixture(products: np.ndarray, on_gradient: np.ndarray, slots: list[int], scale: float) -> np.ndarray:
    """The two loops: how much of each row of the history the inverse Hessian adds to the scaled gradient.

    They only ask for products of a change with another change, or with a step that is no later than it.
    """
    mixture = np.zeros(2 * MEMORY)
    for slot in reversed(slots):
        mixture[MEMORY + slot] = -(on_gradient[slot] + products[slot] @ mixture) / products[slot, MEMORY + slot]
    shares = -mixture[MEMORY:]
    mixture *= scale
    for slot in slots:
        on_change = scale * on_gradient[MEMORY + slot] + products[MEMORY + slot] @ mixture
        mixture[slot] = shares[slot] - on_change / products[slot, MEMORY + slot]
    return mixture
