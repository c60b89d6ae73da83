"""Write the inputs of the other examples into hfm-examples/. Each has viscosity and diffusivity 0.01."""

from pathlib import Path

import numpy as np
import pyvista
from PIL import Image

import hfm_vtk

FOLDER = Path("hfm-examples")
DIFFUSIVITY = 0.01


def save_series(folder, name, grid, times, dye):
    """A .vtu file for each time, and a .pvd file that lists them."""
    mesh, entries = grid.cast_to_unstructured_grid(), ""
    for step, time in enumerate(times):
        mesh["dye"] = dye[step]
        mesh.save(folder / f"{name}_{step:03}.vtu")
        entries += f'<DataSet timestep="{time}" file="{name}_{step:03}.vtu"/>'
    (folder / f"{name}.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')


def save_vortices(folder, name, flow):
    grid = pyvista.ImageData(dimensions=flow.grid_shape, spacing=[flow.points[1, 0]] * 3)
    save_series(folder, name, grid, flow.times, flow.concentration)


def save_frames(folder, flow):
    """The dye as a 12-bit camera sees it: counts with noise, and the top row first."""
    folder.mkdir(exist_ok=True)
    counts = np.random.default_rng(0).normal(3500 * flow.concentration, 5)
    for step, frame in enumerate(counts.reshape(len(flow.times), -1, flow.grid_shape[0])):
        Image.fromarray(frame[::-1].astype(np.uint16)).save(folder / f"frame_{step:03}.png")


def save_sheared_dye(folder):
    """Waves of dye in the flow u = y, and the plate at y = 0 that it drags along."""
    grid, times = pyvista.ImageData(dimensions=(41, 21, 1), spacing=[0.05] * 3), np.linspace(0, 1, 21)
    x, y, t = grid.points[:, 0], grid.points[:, 1], times[:, None]
    dye = 0
    for kx, ky in (4, 1), (2, -4), (1, 5):
        decay = DIFFUSIVITY * ((kx**2 + ky**2) * t - kx * ky * t**2 + kx**2 * t**3 / 3)
        dye += np.cos(kx * (x - y * t) + ky * y) * np.exp(-decay)
    save_series(folder, "shear", grid, times, dye)
    pyvista.Line((0, 0, 0), (2, 0, 0), resolution=40).save(folder / "plate.vtp")


def main(folder=FOLDER):
    folder.mkdir(exist_ok=True)
    plane = hfm_vtk.solve_flow(2, size=64, snapshots=21)
    volume = hfm_vtk.solve_flow(3, size=40, window=0.4, duration=0.5, snapshots=11)
    save_vortices(folder, "dye", plane)
    save_vortices(folder, "dye3d", volume)
    save_frames(folder / "frames", plane)
    save_sheared_dye(folder)
    return plane, volume


if __name__ == "__main__":
    main()
