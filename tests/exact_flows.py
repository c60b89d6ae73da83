"""Exact solutions of all the equations, on the unit square or cube and for times 0 to 1."""

import copy

import numpy as np

import hfm_vtk

VISCOSITY, DIFFUSIVITY = 0.02, 0.01
WAVE = np.pi
DRIFT = np.array([0.7, 0.3, 0.2])


def drifting_vortices(points, time, dimension, xp=np):
    """Concentration, velocity (n, d) and pressure of Taylor-Green vortices that drift along, in NumPy or PyTorch."""
    x, y, *z = (WAVE * (points[:, axis] - DRIFT[axis] * time) for axis in range(dimension))
    swirl = 0.3 * xp.exp(-2 * VISCOSITY * WAVE**2 * time)
    velocity = [DRIFT[0] + swirl * xp.sin(x) * xp.cos(y), DRIFT[1] - swirl * xp.cos(x) * xp.sin(y)]
    pressure = swirl**2 * (xp.cos(2 * x) + xp.cos(2 * y)) / 4
    # The vortices carry their own stream function, and any pattern along z, unchanged.
    dye = xp.sin(x) * xp.sin(y) * xp.exp(-2 * DIFFUSIVITY * WAVE**2 * time)
    if z:
        velocity.append(DRIFT[2] + 0 * x)
        dye = dye + xp.sin(2 * z[0]) * xp.exp(-4 * DIFFUSIVITY * WAVE**2 * time)
    return dye, xp.stack(velocity, 1), pressure


def unit_grid(dimension, across):
    axes = np.meshgrid(*[np.linspace(0, 1, across)] * dimension, indexing="ij")
    return np.pad(np.stack(axes, -1).reshape(-1, dimension), ((0, 0), (0, 3 - dimension)))


def exact_snapshots(dimension):
    times, points = np.linspace(0, 1, 11), unit_grid(dimension, 21 if dimension == 2 else 11)
    return hfm_vtk.Snapshots.from_arrays(times, points, [drifting_vortices(points, t, dimension)[0] for t in times])


def pools_of(snapshots):
    """What the networks would be fitted to."""
    from hfm_vtk.training.setup.pools import fill_pools  # ParaView imports this module too, and has no PyTorch

    return fill_pools(snapshots, range(len(snapshots)), snapshots.times, 0, None, "cpu", None)


def stirred(model):
    """A copy with a random flow, since a fit to these snapshots has hardly any gradient or pressure."""
    model, rng = copy.deepcopy(model), np.random.default_rng(0)
    for layer in model.windows[0].networks["flow"]:
        layer[:] = rng.normal(0, 0.9 / layer.shape[1] ** 0.5, layer.shape)
    return model
