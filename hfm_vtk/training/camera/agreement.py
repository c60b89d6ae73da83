"""What distant parts of a picture have in common. A fault of the light is the same in all of them, and dye is not."""

from __future__ import annotations

import numpy as np
from scipy import fft, ndimage

from ..tuning import camera as tuning


def agreed(parts: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Of estimates (parts, ...), the waves of their mean that stand out from their scatter, and their share of it."""
    weights = np.minimum(weights, 2 * np.median(weights, axis=0))
    weights = weights / (weights.sum(0) + 1e-300)
    mean, axes = (weights * parts).sum(0), tuple(range(1, parts.ndim))
    waves, scatter = fft.dctn(mean, norm="ortho"), fft.dctn(weights * (parts - mean), axes=axes, norm="ortho")
    widths = [max(tuning.SPECTRUM_WIDTH * size, 1.5) for size in mean.shape]
    power, noise = (ndimage.gaussian_filter(own, widths) for own in (waves**2, (scatter**2).sum(0)))
    trust = (1 - tuning.DOUBT * len(parts) / (len(parts) - 1) * noise / (power + 1e-300)).clip(0)
    # Where the parts clearly agree, to shrink the wave would only leave some of it in.
    kept = waves * np.sin(np.pi / 2 * trust)
    return fft.idctn(kept, norm="ortho"), float((trust * waves**2).sum() / ((waves**2).sum() + 1e-300))
