"""Fields on whole grids, as products with one matrix along each axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d

from ...core.modes import Modes, Series

_LEAST_FOR_ONEDNN = 3_000_000  # multiplications; below this its cost for each call counts for more
_X86 = torch.backends.cpu.get_cpu_capability().startswith("AVX") and torch.backends.mkldnn.is_available()


def tensor(array: Any, device: torch.device) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array, np.float32), device=device)


def _product(values: Tensor, matrix: Tensor, axis: int) -> Tensor:
    before, after = values.shape[:axis], values.shape[axis:][1:]
    values = values.reshape(math.prod(before), matrix.shape[1], math.prod(after)).contiguous()
    if _X86 and values.is_cpu and values.numel() * len(matrix) > _LEAST_FOR_ONEDNN:
        # PyTorch's products go to MKL, which runs at half speed on AMD. A convolution of one pixel is the same sum
        # and goes to oneDNN, on one thread only if it is dilated.
        kernel = matrix[:, :, None, None]
        if after:
            result = conv2d(values[:, :, None], kernel, dilation=2)
        else:
            result = conv2d(values.view(1, 1, len(values), -1).permute(0, 3, 1, 2), kernel, dilation=2)
            result = result.permute(0, 2, 3, 1)
    else:
        result = torch.bmm(matrix.expand(len(values), -1, -1), values) if after else values[..., 0] @ matrix.T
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
