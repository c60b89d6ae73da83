"""Dye in a given 2D flow: solved in a periodic box, renewed near its edges, and left alone in its middle half."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erf

from hfm_vtk.synthetic.spectral import BOX_SIDE, PeriodicBox

SIZE = 128
MIDDLE = slice(SIZE // 4, 3 * SIZE // 4)
RENEWAL_RATE = 6.0
TIME_STEP = 0.0125
LEAD_IN = 5.0  # time for the dye to fill the window before the record starts


def cell_centres(side: float) -> np.ndarray:
    return (np.arange(SIZE) + 0.5) * side / SIZE


def plateau() -> np.ndarray:
    """Along one axis: 1 over the middle half and 0 at the ends, both to a millionth, and smooth between."""
    return 0.5 + 0.5 * erf((3 / 8 - abs(cell_centres(1) - 0.5)) / 0.036)


def unresolved_share(box: PeriodicBox, spectrum: np.ndarray) -> float:
    """How much of a field's spread lies in the finest fifth of the modes along any axis."""
    finest = (abs(box.k) > 0.8 * box.k_limit).any(0)
    return float(box.fields(spectrum * finest).std() / box.fields(spectrum).std())


def carry_dye(
    sides: tuple[float, float],
    velocity: Callable[[float], np.ndarray],
    feed: Callable[[float], np.ndarray],
    renewed: np.ndarray,
    diffusivity: float,
    times: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The dye (T, x, y), and its unresolved share. Where `renewed` is 1 the dye is drawn toward the feed."""
    box = PeriodicBox(2, SIZE, 0, 0)
    k = box.k * (BOX_SIDE / np.array(sides))[:, None, None]
    decay = diffusivity * (k**2).sum(0)

    def change(spectrum: np.ndarray, time: float) -> np.ndarray:
        dye, slopes = box.fields(spectrum), box.fields(1j * k * spectrum)
        renewal = RENEWAL_RATE * renewed * (feed(time) - dye)
        return box.spectrum(renewal - (velocity(time) * slopes).sum(0)) - decay * spectrum

    spectrum, frames, shares = box.spectrum(np.zeros(box.shape)), [], []
    for start, end in zip([times[0] - LEAD_IN, *times], times):
        starts, dt = np.linspace(start, end, math.ceil((end - start) / TIME_STEP - 1e-6), False, retstep=True)
        for time in starts:
            a = change(spectrum, time)
            b = change(spectrum + dt / 2 * a, time + dt / 2)
            c = change(spectrum + dt / 2 * b, time + dt / 2)
            spectrum = spectrum + dt / 6 * (a + 2 * b + 2 * c + change(spectrum + dt * c, time + dt))
        frames.append(box.fields(spectrum).astype(np.float32))
        shares.append(unresolved_share(box, spectrum))
    return np.array(frames), max(shares)
