"""Models whose fields are formulas, so that what is derived from them can be checked exactly."""

import numpy as np
import pyvista as pv

import hfm_vtk

VISCOSITY = 0.1
TIMES = np.linspace(0, 1, 21)


class Formulas:
    """Stands in for a model's networks. Each formula takes x, y, z and t."""

    span = (0.0, 1.0)

    def __init__(self, velocity, pressure, dye):
        self.velocity, self.pressure, self.dye = velocity, pressure, dye

    def evaluate(self, points, time, names):
        def velocity(at):
            return np.stack(np.broadcast_arrays(*self.velocity(*at.T, time), at[:, 0])[:3], axis=1)

        gradient = np.stack(
            [(velocity(points + step) - velocity(points - step)) / 2e-6 for step in 1e-6 * np.eye(3)], 2
        )
        zero = np.zeros(len(points))
        scalars = {"pressure": self.pressure(*points.T, time), "concentration": self.dye(*points.T, time)}
        found = {"velocity": velocity(points), "velocity_gradient": gradient}
        return {
            name: found[name] if name in found else zero + scalars.get(name, 0)
            for name in names
            if name != "body_force"
        }


def snapshots_on(mesh, times=TIMES, **options):
    meshes = [mesh.copy() for _ in times]
    for own, time in zip(meshes, times):
        own.point_data["dye"] = own.points.sum(1) + time
    return hfm_vtk.read(meshes, times=times, array="dye", **options)


def stand_in(mesh, velocity=lambda *_: (0, 0, 0), pressure=lambda *_: 0, dye=lambda *_: 0):
    return hfm_vtk.Model(
        snapshots_on(mesh).region, TIMES, [Formulas(velocity, pressure, dye)], {"viscosity": VISCOSITY}, {}
    )


def box(*bounds, points=9):
    low, high = np.array([*bounds, 0, 0][:6], float).reshape(3, 2).T
    counts = np.where(high > low, points if len(bounds) == 4 or bounds[5] - bounds[4] > 0.2 else [points, points, 2], 1)
    axes = [np.linspace(*ends) for ends in zip(low, high, counts)]
    return pv.RectilinearGrid(*axes).cast_to_unstructured_grid()


def circle(radius=1.0, centre=(0, 0, 0), points=180):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return pv.lines_from_points(radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles] + centre, close=True)


def shuffled(wall, seed):
    """The same wall, with each cell facing a random way."""
    rng = np.random.default_rng(seed)
    wall = wall.triangulate(pass_lines=True)
    corners = 3 if len(wall.faces) else 2
    cells = (wall.faces if corners == 3 else wall.lines).reshape(-1, corners + 1)[:, 1:]
    cells = rng.permutation(np.where(rng.random((len(cells), 1)) < 0.5, cells[:, ::-1], cells))
    return pv.PolyData(wall.points, **{"faces" if corners == 3 else "lines": np.insert(cells, 0, corners, 1).ravel()})
