"""A small flow with a known answer, as the files that a ParaView user would open."""

from functools import cache

import numpy as np
import pyvista as pv

from hfm_vtk.files.writing import write_series
from hfm_vtk.synthetic.spectral import solve_flow


@cache
def known_flow():
    return solve_flow(2, size=64, snapshots=21)


def dye_image(step):
    flow = known_flow()
    image = pv.ImageData(dimensions=(32, 32, 1), spacing=[flow.points[1, 0]] * 3)
    image["dye"] = flow.concentration[step]
    return image


def write_dye(path, mesh_at=dye_image):
    write_series(path, known_flow().times, mesh_at)


def velocity_error(velocity, step):
    exact = known_flow().velocity[step]
    return np.linalg.norm(np.subtract(velocity, exact)) / np.linalg.norm(exact)
