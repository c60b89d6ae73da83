"""From two X-ray views of contrast agent to the 3D flow in a vessel and the shear stress on its wall."""

from pathlib import Path

import numpy as np
import pyvista

import hfm_vtk


def main(folder=Path("hfm-examples"), steps=1000):
    run = folder / "angiogram"
    # The lumen is a closed surface, and the wall is the same without its ends. Both are in millimetres.
    wall = pyvista.read(run / "wall.vtp")
    snapshots = hfm_vtk.read(run / "views.json", dt=1 / 60, dark_dye=True, region=run / "lumen.vtp", wall=wall)
    # Blood, in mm^2/s and g/mm^3, which gives stresses in pascals.
    model = hfm_vtk.fit(snapshots, viscosity=3.3, diffusivity=0, density=1.06e-3, steps=steps)
    hfm_vtk.plot(model, folder / "angiogram.png")

    shear = model.sample(wall, time=1 / 6)["wall_shear_stress"]
    stress = np.nanmedian(np.linalg.norm(shear, axis=1))
    print(f"Wall shear stress: {stress:.3f} Pa")
    return model, stress


if __name__ == "__main__":
    main()
