"""From a folder of camera frames to a film of dye beside flow."""

from pathlib import Path

import hfm_vtk


def main(folder=Path("hfm-examples"), steps=3000):
    # The pixel size and the time between frames set the units: here millimetres and seconds. For ink on a bright
    # ground add dark_dye=True, and for a frame taken before the dye came, background="empty.png".
    snapshots = hfm_vtk.read(folder / "frames", pixel_size=0.0982, dt=0.05)
    model = hfm_vtk.fit(snapshots, viscosity=0.01, diffusivity=0.01, steps=steps)  # both in mm^2/s
    hfm_vtk.animate(model, folder / "frames.gif", times=snapshots.times[::2], fps=6, snapshots=snapshots)
    return model


if __name__ == "__main__":
    main()
