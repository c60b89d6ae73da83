"""Streamlines and vortex surfaces of a 3D flow, drawn with PyVista."""

from pathlib import Path

import numpy as np
import pyvista

import hfm_vtk


def main(folder=Path("hfm-examples"), steps=5000):
    snapshots = hfm_vtk.read(pyvista.get_reader(folder / "dye3d.pvd"))
    model = hfm_vtk.fit(snapshots, viscosity=0.01, diffusivity=0.01, steps=steps)

    # The model is continuous, so the grid may be finer than the data.
    low, high = model.region.bounds.T
    grid = pyvista.ImageData(dimensions=(40, 40, 40), origin=low, spacing=(high - low) / 39)
    flow = grid.hfm.sample(model, time=0.25, fields=["velocity", "pressure", "q_criterion"])
    vortices = flow.contour([np.nanpercentile(flow["q_criterion"], 90)], scalars="q_criterion")
    seeds = pyvista.PolyData(np.random.default_rng(0).uniform(low, high, (60, 3)))
    streamlines = flow.streamlines_from_source(seeds, vectors="velocity", max_length=3)

    plotter = pyvista.Plotter(off_screen=True)
    plotter.add_mesh(flow.outline(), color="black")
    plotter.add_mesh(vortices, color="lightgrey", smooth_shading=True)
    legend = {"title": "speed", "vertical": True}
    plotter.add_mesh(streamlines.tube(radius=0.01), scalars="velocity", scalar_bar_args=legend)
    plotter.show(screenshot=folder / "vortices.png")
    return model, vortices, streamlines


if __name__ == "__main__":
    main()
