"""Finely patterned dye in exact solutions of the Navier-Stokes equations, in pixels and frames.

Plane waves of one wave number, helical in 3D, decay without stirring each other. They drift past at a steady speed.
"""

from unittest.mock import patch

import numpy as np

import hfm_vtk

VISCOSITY = 0.05


class Eddies:
    def __init__(self, dimension=2, seed=0, wave=0.15, speed=0.7, drift=(0.4, -0.2, 0.1), grain=1.2):
        rng = np.random.default_rng(seed)
        self.dimension, self.wave, self.drift = dimension, wave, np.array(drift[:dimension])
        self._speed = 2 * speed
        along = self._directions(rng, 5)
        self._waves, self._phases = wave * along, rng.uniform(0, 7, 5)
        self._across = along[:, ::-1] * [1, -1] if dimension == 2 else np.cross(along, self._directions(rng, 5))
        self._across *= speed * 0.6 / np.linalg.norm(self._across, axis=1, keepdims=True)
        self._third = np.cross(along, self._across) if dimension == 3 else 0 * self._across
        self._grain = self._directions(rng, 24) * np.linspace(0.15, 1, 24)[:, None] * grain
        self._offsets = rng.uniform(0, 7, 24)

    def _directions(self, rng, count):
        drawn = rng.standard_normal((count, self.dimension))
        return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)

    def _angles(self, points, time):
        return (points - self.drift * time) @ self._waves.T + self._phases, np.exp(-VISCOSITY * self.wave**2 * time)

    def velocity(self, points, time):
        angles, decay = self._angles(points, time)
        return self.drift + decay * (np.cos(angles) @ self._across + np.sin(angles) @ self._third)

    def pressure(self, points, time):
        angles, decay = self._angles(points, time)
        spin = decay * np.sin(angles) @ np.linalg.norm(self._across, axis=1) * (self.dimension == 2)
        return -(np.square(self.velocity(points, time) - self.drift).sum(1) + spin**2) / 2

    def origins(self, points, time):
        times = np.linspace(time, 0, int(abs(time) * self._speed) + 2)
        for now, step in zip(times, np.diff(times)):
            points = points + step * self.velocity(points + step / 2 * self.velocity(points, now), now + step / 2)
        return points

    def dye(self, points, time):
        """It does not diffuse."""
        return np.sin(self.origins(points, time) @ self._grain.T + self._offsets).sum(1) / 20 + 1

    def snapshots(self, points, times):
        return hfm_vtk.Snapshots.from_arrays(times, points, [self.dye(points, time) for time in times])

    def frames(self, shape, times):
        """(times, rows, columns), for a picture of `shape` along x and y."""
        return np.array([self.dye(grid(*shape), time).reshape(shape).T[::-1] for time in times], np.float32)

    def errors(self, model, points, time):
        """Relative errors of the velocity and the pressure."""
        found, true = model.predict(in_space(points), time), self.pressure(points, time)
        velocity = distance(found["velocity"][:, : self.dimension], self.velocity(points, time))
        return velocity, np.std(found["pressure"] - true) / np.std(true)


def grid(*shape):
    return np.indices(shape).reshape(len(shape), -1).T.astype(float)


def in_space(points):
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def distance(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


def fit(snapshots, viscosity=VISCOSITY, diffusivity=0, **options):
    """On the grid, whatever would have been chosen, and with fields wherever there is data."""
    with patch("hfm_vtk.training.train.suits_a_grid", return_value=True):
        return hfm_vtk.fit(
            snapshots, viscosity, diffusivity, **{"device": "cpu", "progress": False, "anyway": True, **options}
        )
