"""From a series of .vtu files of dye to velocity and pressure on the same mesh."""

from pathlib import Path

import hfm_vtk


def main(folder=Path("hfm-examples"), steps=3000):
    # Bare .vtu files hold no times. A .pvd file does, and then needs no dt.
    snapshots = hfm_vtk.read(folder / "dye_*.vtu", dt=0.05)
    model = hfm_vtk.fit(snapshots, viscosity=0.01, diffusivity=0.01, steps=steps)
    model.save(folder / "flow.hfm")

    for step, time in enumerate(snapshots.times):
        model.sample(snapshots.mesh(step), time).save(folder / f"flow_{step:03}.vtu")
    hfm_vtk.plot(model, folder / "flow.png", snapshots=snapshots)
    hfm_vtk.report(model, folder / "report.png")


if __name__ == "__main__":
    main()
