"""Matrix products at the processor's full width.

PyTorch's go to MKL, which leaves AVX-512 unused on AMD and so runs at half speed. A convolution of one pixel is the
same sum and goes to oneDNN, on one thread only if it is dilated.
"""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import conv2d
from torch.nn.grad import conv2d_weight

WIDE = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.backends.mkldnn.is_available()
LEAST_FOR_ONEDNN = 3_000_000  # multiplications; below this its cost for each call counts for more


def _convolves(values: Tensor, outputs: int) -> bool:
    return WIDE and values.numel() * outputs > LEAST_FOR_ONEDNN and values.is_cpu


def _as_pixels(rows: Tensor) -> Tensor:
    return rows.reshape(1, 1, len(rows), -1).permute(0, 3, 1, 2)


def on_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """(k, m) on each of (n, m)."""
    if not _convolves(rows, len(matrix)):
        return rows.mm(matrix.T)
    return conv2d(_as_pixels(rows), matrix[:, :, None, None], dilation=2)[0, :, 0].T


def on_columns(matrix: Tensor, stack: Tensor) -> Tensor:
    """(k, m) on each of (b, m, n)."""
    if not _convolves(stack, len(matrix)):
        return torch.bmm(matrix.expand(len(stack), -1, -1), stack)
    return conv2d(stack[:, :, None], matrix[:, :, None, None], dilation=2)[:, :, 0]


def over_rows(left: Tensor, right: Tensor) -> Tensor:
    """(k, m), the sum of the outer products of the rows of (n, k) and (n, m)."""
    if not _convolves(right, left.shape[1]):
        return left.T.mm(right)
    return conv2d_weight(_as_pixels(right), (left.shape[1], right.shape[1], 1, 1), _as_pixels(left), dilation=2)[
        ..., 0, 0
    ]
