"""Lift and drag on a wall, from the dye around it. Here it is a plate in shear, with coefficients 0.02 and 0."""

from pathlib import Path

import pyvista
from matplotlib.figure import Figure

import hfm_vtk


def main(folder=Path("hfm-examples"), steps=3000):
    plate = pyvista.read(folder / "plate.vtp")
    model = hfm_vtk.fit(hfm_vtk.read(folder / "shear.pvd", wall=plate), viscosity=0.01, diffusivity=0.01, steps=steps)

    # The lift on a wall that is wetted on one side depends on where the pressure is 0. A closed body's does not.
    forces = model.with_pressure(density=1000, pressure_reference=(1, 0.5, 0)).forces(plate)
    drag, lift = forces.coefficients(speed=1, size=2)
    print(f"Mean force per unit depth {forces.total.mean(0)}, drag coefficient {drag.mean():.4f}")

    axes = Figure(layout="constrained").subplots()
    axes.plot(forces.times, drag, label="drag")
    axes.plot(forces.times, lift, label="lift")
    axes.set(xlabel="time", ylabel="coefficient")
    axes.legend()
    axes.figure.savefig(folder / "forces.png")
    return drag, lift


if __name__ == "__main__":
    main()
