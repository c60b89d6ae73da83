"""Wakes of bodies that the defaults were not tuned on, in a stream of speed 1.

The bodies are a strong drag in a periodic box, and a band at its inlet resets the stream and feeds the dye. Neither
acts in the window behind the bodies, so there the flow solves the plain equations with spectral accuracy.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from flow_files import GridFlow
from scipy import fft

from hfm_vtk.synthetic.spectral import runge_kutta

LENGTHS, SHAPE = (24.0, 12.0), (384, 192)
X, Y = np.meshgrid(*(np.arange(n) * side / n - side / 2 for side, n in zip(LENGTHS, SHAPE)), indexing="ij")
_BODIES_AT, _WINDOW = -6.0, (slice(128, 256), slice(56, 136))
_STEP, _STEPS_A_SNAPSHOT, _SNAPSHOTS, _SETTLING = 0.0125, 8, 151, 40.0
_DRAG, _RESET, _EDGE = 40.0, 4.0, 0.09


def _solid(distance: np.ndarray) -> np.ndarray:
    return 0.5 - 0.5 * np.tanh(distance / _EDGE)


def _wake(solid: np.ndarray, fed: np.ndarray, shed: float, viscosity: float, diffusivity: float) -> GridFlow:
    """The stream brings the dye `fed`, and the bodies give off their own at the rate `shed`."""
    k = np.array(np.meshgrid(fft.fftfreq(SHAPE[0]), fft.rfftfreq(SHAPE[1]), indexing="ij"), "f4")
    resolved, k = (abs(k) < 1 / 3).all(0), k * np.float32(2 * np.pi * SHAPE[0] / LENGTHS[0])
    squares = (k * k).sum(0)
    inverse = 1 / np.where(squares > 0, squares, np.inf)
    half = np.exp(-np.multiply.outer([viscosity, viscosity, diffusivity], squares) * _STEP / 2).astype("f4")
    reset = _RESET * np.exp(-(((X % LENGTHS[0] - 12.5) / 1.5) ** 4))
    damping = np.array([reset + _DRAG * solid] * 2 + [reset + shed * solid], "f4")
    feed = np.array([reset, 0 * reset, reset * fed + shed * solid], "f4")

    def forces(state: np.ndarray) -> np.ndarray:
        fields = fft.irfft2(state, SHAPE)
        u, v, c = fields
        uu, uv, vv, uc, vc = fft.rfft2(np.array([u * u, u * v, v * v, u * c, v * c]))
        carried = k[0] * np.array([uu, uv, uc]) + k[1] * np.array([uv, vv, vc])
        return (fft.rfft2(feed - damping * fields) - 1j * carried) * resolved

    def change(state: np.ndarray) -> np.ndarray:
        rates = forces(state)
        rates[:2] -= k * ((k * rates[:2]).sum(0) * inverse)
        return _STEP * rates

    def advance(state: np.ndarray, steps: int) -> np.ndarray:
        return runge_kutta(state, change, half, steps)

    # A sideways push starts the shedding.
    push = 0.5 * np.exp(-((X - _BODIES_AT - 2) ** 2))
    state = advance(fft.rfft2(np.array([1 + 0 * X, push, fed], "f4")) * resolved, round(_SETTLING / _STEP))
    snapshots = []
    for _ in range(_SNAPSHOTS):
        state = advance(state, _STEPS_A_SNAPSHOT)
        pressure = -1j * (k * forces(state)[:2]).sum(0) * inverse
        snapshots.append(fft.irfft2(np.array([*state[:2], pressure, state[2]]), SHAPE)[(slice(None), *_WINDOW)].copy())
    fields, times = np.array(snapshots), np.arange(_SNAPSHOTS) * _STEP * _STEPS_A_SNAPSHOT
    seen = np.outer(*(np.hanning(n) for n in fields.shape[2:])) * fields[-1, -1]
    finest = np.hypot(*np.meshgrid(*map(fft.fftfreq, seen.shape), indexing="ij")) > 0.3
    unresolved = float(np.linalg.norm(fft.fft2(seen)[finest]) / np.linalg.norm(fft.fft2(seen)))
    centres = [X[_WINDOW][:, 0], Y[_WINDOW][0]]
    return GridFlow(centres, times, fields[:, -1], lambda step: fields[step, :-1], viscosity, diffusivity, unresolved)


def two_cylinders() -> GridFlow:
    """Of unequal size and side by side, so that their streets beat. Both shed dye."""
    distance = np.minimum(np.hypot(X - _BODIES_AT, Y - 1.0) - 0.4, np.hypot(X - _BODIES_AT + 0.3, Y + 0.9) - 0.25)
    return _wake(_solid(distance), 0 * Y, 10.0, 0.01, 0.01)


def wedge() -> GridFlow:
    """It points upstream, into streaks of dye."""
    distance = np.maximum(X - _BODIES_AT - 0.4, 0.87 * abs(Y) - 0.5 * (X - _BODIES_AT + 0.4))
    return _wake(_solid(distance), np.cos(np.pi * (Y - 0.2)) ** 4, 0.0, 0.01, 0.005)


WAKES: dict[str, Callable[[], GridFlow]] = {"two_cylinders": two_cylinders, "wedge": wedge}
