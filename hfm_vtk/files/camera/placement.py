"""The regular grid that frames are put on, and where their pixels lie in its plane."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import InputError
from ...data.missing import blanked
from ..readers.images.picture import MOST_PIXELS

if TYPE_CHECKING:
    from .lens import Lens

_LATTICE = 200  # points along each side of the picture, to find its extent in the plane
_MOST_RESCALING = 2  # beyond which pixel_size is likely to be in other units than the calibration


class Placement:
    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        side: int,
        label: str,
        to_plane: Callable[[np.ndarray], np.ndarray],
        lookup: np.ndarray | None = None,
    ) -> None:
        """`lookup` has the (column, row) for each y and x, or NaN. Without it they are the frame's own pixels."""
        self.to_plane, self._side = to_plane, side
        self._outside = None if lookup is None else np.isnan(lookup[..., 0])
        self._lookup = None if lookup is None else np.nan_to_num(lookup).astype(np.float32)
        self.axes = [own[: len(own) // side * side].reshape(-1, side).mean(1) for own in (x, y)] + [np.zeros(1)]
        columns, rows, _ = map(len, self.axes)
        if min(rows, columns) < 2:
            raise InputError(f"{label} has {columns} x {rows} pixels after binning. At least 2 x 2 are needed.")

    @classmethod
    def square_on(
        cls, shape: tuple[int, ...], spacing: tuple[float, float], origin: tuple[float, float], side: int, label: str
    ) -> Placement:
        x, y = (start + np.arange(count) * step for start, count, step in zip(origin, shape[::-1], spacing))
        return cls(x, y, side, label, lambda pixels: (pixels * (1, -1) + (0, shape[0] - 1)) * spacing + origin)

    @classmethod
    def through(cls, lens: Lens, shape: tuple[int, ...], size: float | None, side: int, label: str) -> Placement:
        size = size or lens.pixel_size
        if not 1 / _MOST_RESCALING <= size / lens.pixel_size <= _MOST_RESCALING:
            raise InputError(
                f"--pixel-size is {size:g}, but by the calibration a pixel measures {lens.pixel_size:.4g}. "
                "Leave it out. For a coarser grid, give --binning."
            )
        last = np.array(shape[::-1]) - 1
        plane = lens.to_plane(np.stack(np.meshgrid(*np.linspace(0, last, _LATTICE).T), axis=-1))
        first, final = np.nanmin(plane, axis=(0, 1)) / size, np.nanmax(plane, axis=(0, 1)) / size
        if np.prod(final - first) > min(MOST_PIXELS, 50 * np.prod(shape)):
            raise InputError(f"The calibration stretches {label} too far. Give points all over the picture.")
        x, y = (np.arange(np.ceil(low - 0.01), high + 0.01) * size for low, high in zip(first, final))
        lookup = lens.to_pixels(np.stack(np.meshgrid(x, y), axis=-1))
        return cls(
            x, y, side, label, lens.to_plane, blanked(lookup, (np.abs(lookup - last / 2) > last / 2 + 0.05).any(-1))
        )

    def seen(self, hidden: np.ndarray | None) -> np.ndarray | None:
        """Which points of the grid are in the picture and not hidden; None for all."""
        if hidden is None:
            return None if self._outside is None else np.isfinite(self._binned(np.where(self._outside, np.nan, 0)))
        return np.isfinite(self.on_grid(blanked(np.zeros(hidden.shape, np.float32), hidden)))

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        """The bottom row first."""
        return self._binned(values[::-1] if self._lookup is None else self._resampled(values))

    def _resampled(self, values: np.ndarray) -> np.ndarray:
        import cv2

        def remap(method: int) -> np.ndarray:
            return cv2.remap(single, self._lookup, None, method, borderMode=cv2.BORDER_REPLICATE)  # type: ignore

        # Linear weights blur each point differently, and so print a still pattern on the dye. They serve beside gaps.
        single = np.ascontiguousarray(values, np.float32)
        sharp = remap(cv2.INTER_LANCZOS4)
        gaps = np.isnan(sharp)
        return blanked(np.where(gaps, remap(cv2.INTER_LINEAR), sharp) if gaps.any() else sharp, self._outside)

    def _binned(self, values: np.ndarray) -> np.ndarray:
        """A block with a missing pixel is missing: the rest would be biased."""
        side = self._side
        if side > 1:
            rows, columns = (size // side * side for size in values.shape)
            kind = np.result_type(values, np.float32)
            strips = values[:rows, :columns].reshape(-1, side, columns).mean(axis=1, dtype=kind)
            values = np.mean([strips[:, offset::side] for offset in range(side)], axis=0)
        return values.flatten()
