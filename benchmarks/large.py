"""A fit to a large recording of a drifting pattern: its start, memory and speed, and the model's size and error.

Linux only. The frames go into the temporary folder (TMPDIR), one format at a time: up to 1.6 GB by default.
The first step is known only by the end of the first round of steps, so its time is an upper bound.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pyvista as pv
import tifffile
from cases import PRODUCT_COMMAND
from runs import last_words

import hfm_vtk

DRIFT = (2, 1)  # pixels a frame, to the right and up
WAVES = [(2.3, 0.7), (-1.1, 2.9), (3.1, -1.9), (0.6, 1.4)]  # periods across a frame


def pattern(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Between 0 and 1. Its waves cross, so both components of a drift show."""
    return 0.5 + 0.45 * sum(np.sin(2 * np.pi * (a * x + b * y)) for a, b in WAVES) / len(WAVES)


def drifting_frames(count: int, size: int) -> list[np.ndarray]:
    """Windows on one image, with row 0 at the top."""
    right, up = DRIFT
    x, y = np.arange(-right * count, size), np.arange(size - 1, -up * count - 1, -1)
    image = pattern(x / size, y[:, None] / size).astype(np.float32)
    return [image[up * k :, right * (count - k) :][:size, :size] for k in range(count)]


def write_hdf5(folder: Path, frames: list[np.ndarray]) -> list[str]:
    with h5py.File(folder / "dye.h5", "w") as file:
        stack = file.create_dataset("dye", (len(frames), *frames[0].shape), np.float32)
        for step, frame in enumerate(frames):
            stack[step] = frame
    return [str(folder / "dye.h5"), "--pixel-size=1"]


def write_tiff(folder: Path, frames: list[np.ndarray]) -> list[str]:
    with tifffile.TiffWriter(folder / "dye.tif", bigtiff=True) as file:
        for frame in frames:
            file.write((frame * 65535).astype(np.uint16), contiguous=True)
    return [str(folder / "dye.tif"), "--pixel-size=1"]


def write_vti(folder: Path, frames: list[np.ndarray]) -> list[str]:
    image = pv.ImageData(dimensions=(*frames[0].shape, 1))
    for step, frame in enumerate(frames):
        image["dye"] = frame[::-1].ravel()
        image.save(folder / f"dye_{step:04d}.vti", compression=None)
    return [str(folder / "dye_*.vti")]


WRITERS = {"hdf5": write_hdf5, "tiff": write_tiff, "vti": write_vti}


def fit_arguments(source: list[str], model: Path, seconds: float) -> list[str]:
    """Lengths are in pixels and times in frames. A uniform drift solves the equations at any viscosity."""
    fluid = ["--viscosity=1", "--diffusivity=0"]
    return ["fit", *source, "--dt=1", *fluid, "--anyway", f"--seconds={seconds}", f"--output={model}"]


def steps_a_second(model: hfm_vtk.Model) -> float:
    """Between the first and last rows of the history, which leaves out the start. NaN if it has only one."""
    steps, seconds = np.ptp(model.history["step"]), np.ptp(model.history["seconds"])
    return float(steps / seconds) if steps else float("nan")


def velocity_error(model: hfm_vtk.Model, size: int) -> float:
    """Relative L2, at random points of the frame at nine times."""
    points, true = np.random.default_rng(0).uniform(0, [size - 1, size - 1, 0], (5000, 3)), [*DRIFT, 0]
    times = np.linspace(model.times[0], model.times[-1], 9)
    found = np.concatenate([model.predict(points, time, ["velocity"])["velocity"] for time in times])
    return float(np.sqrt(((found - true) ** 2).sum(1).mean()) / np.linalg.norm(true))


def run_with_peak(command: list[str]) -> tuple[subprocess.CompletedProcess[str], int]:
    """And the sum of the most bytes that the fit's processes each held. Shared libraries count twice."""
    peaks = {}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):
                for pid in [process.pid, *Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]:
                    peaks[pid] = 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.1)
        messages = process.communicate()[1]
    return subprocess.CompletedProcess(command, process.returncode, "", messages), sum(peaks.values())


def measure(kind: str, frames: list[np.ndarray], seconds: float) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "flow.hfm")
        command = [*PRODUCT_COMMAND, *fit_arguments(WRITERS[kind](Path(scratch), frames), path, seconds)]
        process, peak = run_with_peak(command)
        if process.returncode:
            return f"failed: {last_words(process)}"
        model, model_bytes = hfm_vtk.load(path, anyway=True), path.stat().st_size
    return (
        f"first step by {model.history['seconds'][0]:.1f} s, "
        f"peak memory {peak / 1e6:.0f} MB, "
        f"{steps_a_second(model):.1f} steps a second, model {model_bytes / 1e6:.2f} MB, "
        f"velocity error {velocity_error(model, len(frames[0])):.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=400)
    parser.add_argument("--size", type=int, default=1000, help="pixels along a frame's side")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=["hdf5"])
    parser.add_argument("--seconds", type=float, default=30, help="the fit's budget, reading included")
    options = parser.parse_args()
    frames = drifting_frames(options.frames, options.size)
    print(f"{options.frames} frames of {options.size} x {options.size}, --seconds {options.seconds:g}", flush=True)
    for kind in options.formats:
        print(f"{kind}: {measure(kind, frames, options.seconds)}", flush=True)


if __name__ == "__main__":
    main()
