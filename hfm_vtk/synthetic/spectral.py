"""Flows with a known answer: decaying vortices that stir a dye in a periodic box, by a Fourier spectral method."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.errors import InputError

BOX_SIDE = 2 * math.pi
# Runge-Kutta 4 is stable to 2.8; far less keeps the error in time below that in space.
COURANT_NUMBER = 0.8


@dataclass(frozen=True)
class SolvedFlow:
    """A window on the box. Its points are a regular grid from the origin, in VTK's order: x varies fastest."""

    times: np.ndarray  # (T,)
    points: np.ndarray  # (n, 3)
    grid_shape: tuple[int, ...]  # points along x, y and z
    velocity: np.ndarray  # (T, n, 3)
    pressure: np.ndarray  # (T, n), over density
    concentration: np.ndarray  # (T, n)
    viscosity: float
    diffusivity: float


class PeriodicBox:
    """The equations in Fourier space. A state stacks the spectra of the velocity's components and, last, the dye."""

    def __init__(self, dimension: int, size: int, viscosity: float, diffusivity: float) -> None:
        self.shape = (size,) * dimension
        self.axes = tuple(range(-dimension, 0))
        along_axes = [np.fft.fftfreq(size, 1 / size)] * (dimension - 1) + [np.fft.rfftfreq(size, 1 / size)]
        self.k = np.array(np.meshgrid(*along_axes, indexing="ij"))
        self.k_squared = (self.k**2).sum(0)
        self.inverse_k_squared = 1 / np.where(self.k_squared > 0, self.k_squared, np.inf)
        # The two-thirds rule: products of these modes do not alias onto them.
        self.k_limit = size / 3
        self.resolved = (abs(self.k) < self.k_limit).all(0)
        self.decay_rate = np.multiply.outer([viscosity] * dimension + [diffusivity], self.k_squared)

    def spectrum(self, fields: np.ndarray) -> np.ndarray:
        return np.fft.rfftn(fields, axes=self.axes) * self.resolved

    def fields(self, spectrum: np.ndarray) -> np.ndarray:
        return np.fft.irfftn(spectrum, self.shape, axes=self.axes)

    def potential(self, vector: np.ndarray) -> np.ndarray:
        """The scalar whose gradient holds all of the vector's divergence."""
        return -1j * (self.k * vector).sum(0) * self.inverse_k_squared

    def without_divergence(self, state: np.ndarray) -> np.ndarray:
        return np.concatenate([state[:-1] - 1j * self.k * self.potential(state[:-1]), state[-1:]])

    def advection(self, state: np.ndarray) -> np.ndarray:
        """-div(u f) for each field f of the state."""
        fields = self.fields(state)
        return -1j * (self.k * self.spectrum(fields[:, None] * fields[:-1])).sum(1)

    def pressure(self, state: np.ndarray) -> np.ndarray:
        return self.fields(self.potential(self.advection(state)[:-1]))

    def advance(self, state: np.ndarray, duration: float) -> np.ndarray:
        """Runge-Kutta 4 on advection, with diffusion integrated exactly."""
        fastest = abs(self.fields(state[:-1])).sum(0).max() * self.k_limit
        steps = max(1, math.ceil(duration * fastest / COURANT_NUMBER))
        dt = duration / steps
        half = np.exp(-self.decay_rate * dt / 2)

        def change(state: np.ndarray) -> np.ndarray:
            return dt * self.without_divergence(self.advection(state))

        return runge_kutta(state, change, half, steps)

    def random_state(self, rng: np.random.Generator, wavenumber: float) -> np.ndarray:
        """Vortices of RMS speed 1, and dye of spread 0.1 about 0.5 in patches of half their size."""
        peaks = np.array([wavenumber] * len(self.shape) + [2 * wavenumber])
        scaled = np.multiply.outer(1 / peaks**2, self.k_squared)
        # Only the lowest modes are drawn, so that a seed gives the same flow at every size.
        reach = math.ceil(4 * wavenumber)
        drawn = rng.standard_normal((len(peaks), *[2 * reach + 1] * len(self.shape), 2)) @ [1, 1j]
        index = np.clip(self.k.round().astype(int), -reach, reach)
        noise = drawn[(slice(None), *index)] * (self.k_squared <= reach**2)
        fields = self.fields(self.without_divergence(self.resolved * noise * scaled * np.exp(-scaled)))
        fields[:-1] /= np.sqrt((fields[:-1] ** 2).sum(0).mean())
        fields[-1] = 0.5 + 0.1 * fields[-1] / fields[-1].std()
        return self.spectrum(fields)


def solve_flow(
    dimension: int = 2,
    *,
    seed: int = 0,
    viscosity: float = 0.01,
    diffusivity: float = 0.01,
    size: int = 128,
    window: float = 0.5,
    wavenumber: float = 2.0,
    duration: float = 1.0,
    snapshots: int = 41,
) -> SolvedFlow:
    """Solve the Navier-Stokes and transport equations from a random start, with an RMS speed of 1.

    The box has side 2 pi and `size` points along each axis. The result keeps the share `window` of each side, so the
    flow in it is not periodic. About `wavenumber` pairs of vortices span the box.
    """
    kept = round(size * window)
    if dimension not in (2, 3) or not 2 <= kept <= size or snapshots < 2:
        raise InputError("A solved flow needs 2 or 3 dimensions, 2 or more snapshots and a window of 2 to size points.")
    box = PeriodicBox(dimension, size, viscosity, diffusivity)
    state = box.random_state(np.random.default_rng(seed), wavenumber)
    times = np.linspace(0, duration, snapshots)

    def in_window(fields: np.ndarray) -> np.ndarray:
        """(k, *box.shape) to (n, k)."""
        return fields[(slice(None), *[slice(kept)] * dimension)].T.reshape(-1, len(fields))

    def as_vectors(components: np.ndarray) -> np.ndarray:
        return np.pad(components, [(0, 0)] * (components.ndim - 1) + [(0, 3 - dimension)])

    steps = []
    for interval in np.diff(times, prepend=0):
        state = box.advance(state, interval)
        steps.append(in_window(np.concatenate([box.fields(state), box.pressure(state)[None]])))
    values = np.array(steps)
    return SolvedFlow(
        times=times,
        points=as_vectors(in_window(np.indices(box.shape) * BOX_SIDE / size)),
        grid_shape=(kept,) * dimension + (1,) * (3 - dimension),
        velocity=as_vectors(values[..., :dimension]),
        pressure=values[..., -1],
        concentration=values[..., -2],
        viscosity=viscosity,
        diffusivity=diffusivity,
    )


def runge_kutta(
    state: np.ndarray, change: Callable[[np.ndarray], np.ndarray], half: np.ndarray, steps: int
) -> np.ndarray:
    """Of fourth order. `change` is over one step, and `half` is the exact decay over half of one."""
    for _ in range(steps):
        a = change(state)
        b = change(half * (state + a / 2))
        c = change(half * state + b / 2)
        d = change(half * (half * state + c))
        state = half * (half * (state + a / 6) + (b + c) / 3) + d / 6
    return state
