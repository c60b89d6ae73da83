"""A video of dye in a ring of water that magnets drive (David, Hester, Xu and Aurnou), against their formula."""

from __future__ import annotations

import argparse
from pathlib import Path

import av
import numpy as np
import pyvista as pv

import hfm_vtk

PIXEL, INTERVAL, CENTRE, SPIN_UP, DYE_SHARE = 3.444e-4, 0.0333667, 0.17513, 5.79, 0.93
RADII = (0.052, 0.170)  # of the mask
SCORED = (300, 500, 700, 900, 1100)


def read(video: Path, folder: Path) -> hfm_vtk.Snapshots:
    camera = {"dark_dye": True, "channel": "red", "mask": folder / "mask.png", "binning": 6}
    return hfm_vtk.read(video, pixel_size=PIXEL, dt=INTERVAL, time_range=(9, 38), **camera)


def rims() -> list[pv.PolyData]:
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    return [pv.lines_from_points(radius * circle + [CENTRE, CENTRE, 0], close=True) for radius in RADII]


def error(model: hfm_vtk.Model, video: Path, folder: Path) -> float:
    """Where there is dye."""
    radii, speeds = np.loadtxt(folder / "truth_profile.csv", delimiter=",", skiprows=1).T
    misses, sizes = [], []
    for number, frame in enumerate(av.open(video).decode(video=0)):
        if number in SCORED:
            y, x = np.array(np.nonzero(frame.to_ndarray(format="rgb24")[::-1, :, 0] < 128)) * PIXEL
            radius, time = np.hypot(x - CENTRE, y - CENTRE), number * INTERVAL
            speed = DYE_SHARE * np.interp(radius, radii, speeds) * (1 - np.exp(-time / SPIN_UP))
            true = np.c_[CENTRE - y, x - CENTRE] * (speed / radius)[:, None]
            found = model.predict(np.c_[x, y, 0 * x], time, "velocity", anyway=True)["velocity"][:, :2]
            inside = np.isfinite(found).all(1)
            misses.append(np.square(found - true)[inside].sum())
            sizes.append(np.square(true)[inside].sum())
    return float(np.sqrt(sum(misses) / sum(sizes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="RUN_A3.mp4")
    parser.add_argument("folder", type=Path, help="with mask.png and truth_profile.csv")
    parser.add_argument("--steps", type=int, default=3000)
    options = parser.parse_args()
    physics = {"steady": True, "forced": True, "drag": 1 / SPIN_UP, "slip_wall": rims()}
    model = hfm_vtk.fit(read(options.video, options.folder), 1.12e-6, steps=options.steps, **physics)
    print(f"velocity {error(model, options.video, options.folder):.1%}")


if __name__ == "__main__":
    main()
