"""From a phone's video, with all its faults, to the flow and a report of what was found in it."""

from pathlib import Path

import hfm_vtk


def main(folder=Path("hfm-examples"), steps=3000):
    # A ruler in the light sheet gives the pixel size, here in millimetres. The faults need no option.
    snapshots = hfm_vtk.read(folder / "phone.mp4", pixel_size=0.218, dt=1 / 25)
    model = hfm_vtk.fit(snapshots, viscosity=1, diffusivity=1, steps=steps)  # both in mm^2/s
    hfm_vtk.plot(model, folder / "phone.png", snapshots=snapshots)
    hfm_vtk.report(model, folder / "phone-report.png")
    return model


if __name__ == "__main__":
    main()
