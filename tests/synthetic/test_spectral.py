"""The spectral solver, checked with finite differences that share nothing with it."""

import numpy as np
import pytest

from hfm_vtk import InputError
from hfm_vtk.synthetic.spectral import solve_flow


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def residuals(flow, viscosity, diffusivity):
    """Transport, momentum and continuity at the middle of three snapshots of the whole box, against their terms."""
    shape = [count for count in flow.grid_shape if count > 1]
    spacing, axes = flow.points[1, 0], range(len(shape))

    def on_grid(values):
        return values.reshape(shape, order="F")

    def derivative(f, axis):
        near, far = (np.roll(f, -shift, axis) - np.roll(f, shift, axis) for shift in (1, 2))
        return (8 * near - far) / (12 * spacing)

    u = [on_grid(flow.velocity[1, :, axis]) for axis in axes]

    def imbalance(history, coefficient, force=0):
        before, f, after = map(on_grid, history)
        rate = (after - before) / (flow.times[2] - flow.times[0])
        advection = sum(u[axis] * derivative(f, axis) for axis in axes)
        diffusion = coefficient * sum(derivative(derivative(f, axis), axis) for axis in axes)
        return rms(rate + advection - diffusion - force) / rms(advection)

    pressure = on_grid(flow.pressure[1])
    momentum = max(imbalance(flow.velocity[..., axis], viscosity, -derivative(pressure, axis)) for axis in axes)
    continuity = rms(sum(derivative(u[axis], axis) for axis in axes)) / rms(derivative(u[0], 0))
    return imbalance(flow.concentration, diffusivity), momentum, continuity


@pytest.mark.parametrize(("dimension", "size"), [(2, 96), (3, 40)])
def test_the_solution_satisfies_the_equations(dimension, size):
    flow = solve_flow(
        dimension, size=size, window=1, wavenumber=1, viscosity=0.05, diffusivity=0.1, duration=0.02, snapshots=3
    )
    assert max(residuals(flow, 0.05, 0.1)) < 0.01
    assert min(residuals(flow, 0.1, 0.05)[:2]) > 0.05


def test_a_finer_grid_and_shorter_steps_give_the_same_flow():
    coarse = solve_flow(size=64, wavenumber=1, snapshots=2, viscosity=0.03, diffusivity=0.03)
    fine = solve_flow(size=128, wavenumber=1, snapshots=5, viscosity=0.03, diffusivity=0.03)
    shared = np.arange(64 * 64).reshape(64, 64)[::2, ::2].ravel()
    np.testing.assert_allclose(fine.points[shared], coarse.points)
    for name in ("velocity", "pressure", "concentration"):
        np.testing.assert_allclose(getattr(fine, name)[-1, shared], getattr(coarse, name)[-1], atol=1e-3)
        assert rms(getattr(fine, name)[-1] - getattr(fine, name)[0]) > 0.05


def test_the_seed_chooses_the_flow():
    first, again, other = (solve_flow(size=16, snapshots=2, seed=seed).velocity for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert rms(first - other) > 0.3


def test_a_window_larger_than_the_box_is_refused():
    with pytest.raises(InputError, match="window"):
        solve_flow(window=2)
