"""What a table of colours means: a way to display counts, or the picture's own colours."""

from __future__ import annotations

import numpy as np

_FEWEST_COLOURS = 200  # of 256
_OFF_LINE = 0.15  # of the table's spread, within which its colours lie on a line
_LARGEST_STEP = 24
_LARGEST_BEND = 2


def is_for_display(colours: np.ndarray) -> bool:
    """Whether (n, 3) colours from 0 to 255 run smoothly, as jet or fire do. A table fitted to a photo does not."""
    colours = colours.astype(float)
    if len(colours) != 256 or len(np.unique(colours, axis=0)) < _FEWEST_COLOURS:
        return False
    spreads = np.linalg.svd(colours - colours.mean(0), compute_uv=False)
    if spreads[1] < _OFF_LINE * spreads[0]:
        # A table fitted to shades of one colour is smooth too, but not even.
        return bool(np.abs(colours - np.linspace(colours[0], colours[-1], 256)).max() <= 1)
    steps, bends = (np.abs(np.diff(colours, order, axis=0)).max(1) for order in (1, 2))
    return bool(steps.max() <= _LARGEST_STEP and np.percentile(bends, 90) <= _LARGEST_BEND)


def starts_white(colours: np.ndarray) -> bool:
    return bool(colours[0].min() > 0.9 * colours.max())
