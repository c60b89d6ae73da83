"""A real plume of smoke (ScalarFlow: Eckert, Um and Thuerey), fitted from four cameras and held against the fifth."""

from __future__ import annotations

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import hfm_vtk

# The plume's part of the recorded volume, in metres, above where the videos have been blanked.
REGION = (0.2, 0.49, 0.035, 0.43, -0.39, -0.1)
DT, TIME_RANGE = 1 / 60, (0.5, 1.0)
AIR = {"viscosity": 1.5e-5, "diffusivity": 1.5e-5, "gravity": (0, -9.81, 0)}


def entry_of(video: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The poses are OpenGL's: a camera looks along its -z, with y up."""
    rows, columns = video["camera_hw"]
    focal = columns / 2 / np.tan(video["camera_angle_x"] / 2)
    lens = np.array([[focal, 0, -(columns - 1) / 2], [0, -focal, -(rows - 1) / 2], [0, 0, -1]])
    projection = lens @ np.linalg.inv(video["transform_matrix"])[:3]
    return {"frames": str(folder.resolve() / video["file_name"]), "projection": projection.tolist()}


def read(videos: list[dict[str, Any]], folder: Path) -> hfm_vtk.Snapshots:
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "views.json")
        listing.write_text(json.dumps({"views": [entry_of(video, folder) for video in videos]}))
        return hfm_vtk.read(listing, dt=DT, region=REGION, time_range=TIME_RANGE, channel="green")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="data/ScalarReal of HyFluid's repository")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("-o", "--output", type=Path, help="keep the model here")
    options = parser.parse_args()
    info, started = json.loads((options.folder / "info.json").read_text()), time.process_time()
    snapshots = read(info["train_videos"], options.folder)
    print(f"Read in {time.process_time() - started:.0f} CPU seconds", flush=True)
    model = hfm_vtk.fit(snapshots, **AIR, steps=options.steps, anyway=True)
    if options.output:
        model.save(options.output)
    [unseen] = read(info["test_videos"], options.folder).views
    steps = np.abs(unseen.times - model.times[::5, None]).argmin(1)
    predicted = np.nan_to_num([model.project(unseen, time) for time in model.times[::5]])
    recorded = np.nan_to_num(unseen.frames[steps]) * (predicted != 0)
    predicted *= np.vdot(predicted, recorded) / np.vdot(predicted, predicted)  # its gain is not known
    error = np.linalg.norm(predicted - recorded) / np.linalg.norm(recorded)
    print(f"The fifth camera is predicted to {error:.1%} of its signal, with one gain fitted.")


if __name__ == "__main__":
    main()
