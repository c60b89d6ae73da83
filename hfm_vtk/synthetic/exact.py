"""Exact flows with further physics, on the unit square and for times 0 to 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Formula = Callable[[np.ndarray, np.ndarray, Any], Any]  # of x, y and t
TIMES = np.linspace(0, 1, 21)
POINTS = np.pad(np.indices((32, 32)).reshape(2, -1).T / 31, ((0, 0), (0, 1)))
_SUBSTEPS = 40


def _blotches(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.sin(7 * x + 1) * np.sin(5 * y) + np.sin(4.3 * x + 6.1 * y)


class ExactFlow(NamedTuple):
    velocity: Formula  # gives u and v
    pressure: Formula
    keywords: dict[str, Any]  # of a fit that knows all the physics
    scalar: Formula | None = None  # without one, the flow carries blotches that do not diffuse

    def concentration(self) -> list[np.ndarray]:
        formula: Any = self.scalar or self._carried
        return [formula(POINTS[:, 0], POINTS[:, 1], time) for time in TIMES]

    def _carried(self, x: np.ndarray, y: np.ndarray, time: float) -> np.ndarray:
        def rate(places: np.ndarray, time: float) -> np.ndarray:
            return np.array(self.velocity(places[0], places[1], time))

        places, step = np.array([x, y]), (0.5 - time) / _SUBSTEPS
        for now in time + step * np.arange(_SUBSTEPS):
            places = places + step * rate(places + step / 2 * rate(places, now), now + step / 2)
        return _blotches(*places)

    def errors(self, predict: Callable[[np.ndarray, float], dict[str, np.ndarray]]) -> tuple[float, float]:
        """Relative L2 errors of the velocity, and of the pressure less its mean at each time."""
        found, true, (x, y, _) = [], [], POINTS.T
        for time in TIMES[::4]:
            fields = predict(POINTS, time)
            found.append([*fields["velocity"].T[:2], fields["pressure"]])
            true.append([*self.velocity(x, y, time), self.pressure(x, y, time)])
        both = np.array([found, true])
        both[:, :, 2] -= both[:, :, 2].mean(-1, keepdims=True)
        velocity, pressure = (
            float(np.linalg.norm(own[0] - own[1]) / (np.linalg.norm(own[1]) or np.nan))
            for own in np.split(both, [2], axis=2)
        )
        return velocity, pressure


def steady_wake(viscosity: float = 0.025) -> ExactFlow:
    """Kovasznay's flow behind a grid."""
    rate = 0.5 / viscosity - np.hypot(0.5 / viscosity, 2 * np.pi)

    def velocity(x: np.ndarray, y: np.ndarray, _: Any) -> Any:
        deficit = 0.6 * np.exp(rate * x)
        return 1 - deficit * np.cos(2 * np.pi * y), deficit * rate / (2 * np.pi) * np.sin(2 * np.pi * y)

    keywords = {"viscosity": viscosity, "diffusivity": 0, "steady": True}
    return ExactFlow(velocity, lambda x, y, t: -0.18 * np.exp(2 * rate * x), keywords)


def _vortices(amplitude: Callable[[Any], Any], keywords: dict[str, Any]) -> ExactFlow:
    def velocity(x: np.ndarray, y: np.ndarray, t: Any) -> Any:
        a, b = np.pi * (x + 0.3), np.pi * (y + 0.2)
        return amplitude(t) * np.sin(a) * np.cos(b), -amplitude(t) * np.cos(a) * np.sin(b)

    def pressure(x: np.ndarray, y: np.ndarray, t: Any) -> Any:
        return amplitude(t) ** 2 * (np.cos(2 * np.pi * (x + 0.3)) + np.cos(2 * np.pi * (y + 0.2))) / 4

    return ExactFlow(velocity, pressure, {"viscosity": 0.01, "diffusivity": 0, **keywords})


def shallow_vortices(drag: float = 1.0) -> ExactFlow:
    """They die away under a linear drag."""
    return _vortices(lambda t: np.exp(-(drag + 0.02 * np.pi**2) * t), {"drag": drag})


def driven_vortices(drag: float = 2.0) -> ExactFlow:
    """A steady force of their own shape spins them up from rest."""
    return _vortices(lambda t: 1 - np.exp(-(drag + 0.02 * np.pi**2) * t), {"drag": drag, "forced": True})


def between_plates(gap: float = 0.02) -> ExactFlow:
    """Potential flow past a post just outside the square."""

    def velocity(x: np.ndarray, y: np.ndarray, _: Any) -> Any:
        conjugate = 0.6 * (1 - 0.2 / (x - 0.5 + 1j * (y + 0.5)) ** 2)
        return conjugate.real, -conjugate.imag

    def pressure(x: np.ndarray, y: np.ndarray, t: Any) -> Any:
        place = x - 0.5 + 1j * (y + 0.5)
        return -12 * 0.1 / gap**2 * 0.6 * (place + 0.2 / place).real - np.hypot(*velocity(x, y, t)) ** 2 / 2

    return ExactFlow(velocity, pressure, {"viscosity": 0.1, "diffusivity": 0, "gap": gap})


def bobbing_columns(expansion: float = -0.5) -> ExactFlow:
    """Salt that is stratified by 1 over the square's height, in columns that rise and sink."""
    gravity, viscosity = 10.0, 0.01
    frequency = (-expansion * gravity) ** 0.5

    def lift(x: np.ndarray, t: Any) -> Any:
        """Its real part is the height by which a column is raised."""
        return sum(0.2 * np.sin(k * x + k) * np.exp(1j * (frequency * t + k) - viscosity * k**2 * t) for k in (5, 8))

    def scalar(x: np.ndarray, y: np.ndarray, t: Any) -> np.ndarray:
        return lift(x, t).real - y

    mean = np.mean([scalar(POINTS[:, 0], POINTS[:, 1], time) for time in TIMES])
    return ExactFlow(
        lambda x, y, t: (0 * x, -frequency * lift(x, t).imag),
        lambda x, y, t: -expansion * gravity * (y**2 / 2 + mean * y),
        {"viscosity": viscosity, "diffusivity": viscosity, "gravity": (0, -gravity), "expansion": expansion},
        scalar,
    )


def thinning_channel(drop: float = 1.0) -> ExactFlow:
    """Between walls at y = 0 and 1, under this pressure gradient. Their shear stress is half of it."""
    viscosity, law = 0.05, (10.0, 3.0, 0.4, 2.0)
    rates = np.linspace(0, 100, 20_001)
    stresses = viscosity * rates * (1 + (law[0] - 1) * (1 + (law[1] * rates) ** law[3]) ** ((law[2] - 1) / law[3]))
    distances = np.linspace(0, 0.6, 1201)
    slopes = np.interp(drop * distances, stresses, rates)
    lag = np.r_[0, np.cumsum((slopes[1:] + slopes[:-1]) / 2 * np.diff(distances))]

    def velocity(x: np.ndarray, y: np.ndarray, _: Any) -> Any:
        return np.interp(0.5, distances, lag) - np.interp(np.abs(y - 0.5), distances, lag), 0 * x

    keywords = {"viscosity": viscosity, "diffusivity": 0, "shear_thinning": law}
    return ExactFlow(velocity, lambda x, y, t: -drop * x, keywords)


def over_a_shaken_plate(frequency: float = 4.0) -> ExactFlow:
    """Stokes's layer over a plate at y = 0 that is displaced by sin(frequency t) / frequency. No dye comes near it."""
    viscosity = 0.4
    decay = (frequency / (2 * viscosity)) ** 0.5

    def scalar(x: np.ndarray, y: np.ndarray, t: Any) -> np.ndarray:
        shift = np.exp(-decay * y) * np.sin(frequency * t - decay * y) / frequency
        return _blotches(x - shift, y) * np.exp(-(((y - 0.7) / 0.2) ** 2))

    def velocity(x: np.ndarray, y: np.ndarray, t: Any) -> Any:
        return np.exp(-decay * y) * np.cos(frequency * t - decay * y), 0 * x

    return ExactFlow(velocity, lambda x, y, t: 0 * x, {"viscosity": viscosity, "diffusivity": 0}, scalar)
