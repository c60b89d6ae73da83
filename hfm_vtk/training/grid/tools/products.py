"""Fields on whole grids, as products with one matrix along each axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....fields.modes import Modes, Series
from ...runtime.products import on_columns, on_rows


def tensor(array: Any, device: torch.device) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array, np.float32), device=device)


def _product(values: Tensor, matrix: Tensor, axis: int) -> Tensor:
    before, after = values.shape[:axis], values.shape[axis:][1:]
    values = values.reshape(math.prod(before), matrix.shape[1], math.prod(after)).contiguous()
    result = on_columns(matrix, values) if after else on_rows(matrix, values[..., 0])
    return result.reshape(*before, len(matrix), *after)


class _Along(torch.autograd.Function):
    """The transpose is a product too, and far faster than a convolution's own backward pass."""

    @staticmethod
    def forward(context: Any, values: Tensor, matrix: Tensor, axis: int) -> Tensor:
        context.matrix, context.axis = matrix, axis
        return _product(values, matrix, axis)

    @staticmethod
    def backward(context: Any, cotangent: Tensor) -> tuple[Tensor, None, None]:
        return _product(cotangent, context.matrix.T.contiguous(), context.axis), None, None


def along(values: Tensor, matrix: Tensor, axis: int) -> Tensor:
    return _Along.apply(values, matrix, axis) if values.requires_grad else _product(values, matrix, axis)


def across(values: Tensor, matrices: Sequence[Tensor]) -> Tensor:
    """One matrix along each of the last axes."""
    for axis, matrix in enumerate(matrices, -len(matrices)):
        values = along(values, matrix, axis)
    return values


class Nodes:
    """All combinations of some places along each axis, and the values of series there."""

    def __init__(self, modes: Modes, places: Sequence[np.ndarray], device: torch.device) -> None:
        self.places = places
        self._matrices = [
            [tensor(modes.in_space(axis, at, sine), device) for sine in (False, True)] for axis, at in enumerate(places)
        ]

    def __call__(self, series: Series) -> Tensor:
        return across(series.coefficients, [pair[sine] for pair, sine in zip(self._matrices, series.sines)])
