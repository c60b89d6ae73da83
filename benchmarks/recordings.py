"""Two real pairs of pictures, beside optical flow: Jupiter's White Ovals, and particles in turbulence."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np
from pictures import timed_fit
from scipy import ndimage

import hfm_vtk


def displacement(model: hfm_vtk.Model, shape: tuple[int, ...]) -> np.ndarray:
    """Rightward and downward, as (2, rows, columns)."""
    rows, columns = np.indices(shape).reshape(2, -1)
    velocity = model.predict(np.c_[columns, shape[0] - 1 - rows, 0 * rows], 0.5, "velocity")["velocity"]
    return np.nan_to_num(velocity[:, :2] * [1, -1]).T.reshape(2, *shape)


def optical_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    method = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    method.setFinestScale(0)
    return np.moveaxis(method.calc(first, second, None) - method.calc(second, first, None), -1, 0) / 2


def left_over(frames: list[np.ndarray], flow: np.ndarray) -> float:
    """In counts, once each frame has lost its shading and moved half way to the other."""
    sharp = [frame - ndimage.gaussian_filter(frame.astype(float), 8) for frame in frames]
    places = [np.indices(frames[0].shape) + sign * flow[::-1] / 2 for sign in (-1, 1)]
    first, second = (ndimage.map_coordinates(f, at, order=1, mode="nearest") for f, at in zip(sharp, places))
    return float((first - second)[16:-16, 16:-16].std())


def draw(frame: np.ndarray, flow: np.ndarray, path: Path) -> None:
    rows, columns = np.indices(frame.shape)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    left.imshow(frame, cmap="gray")
    every = np.s_[5::10, 5::10]
    left.quiver(columns[every], rows[every], flow[0][every], -flow[1][every], color="gold")
    vorticity = ndimage.gaussian_filter(np.gradient(flow[0], axis=0) - np.gradient(flow[1], axis=1), 2)
    limit = np.quantile(np.abs(vorticity), 0.995)
    figure.colorbar(right.imshow(vorticity, cmap="RdBu_r", vmin=-limit, vmax=limit), label="vorticity, per frame")
    left.set_axis_off()
    right.set_axis_off()
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jupiter", type=Path, help="the folder of its two frames")
    parser.add_argument("--particles", type=Path, help="the folder with run*.tif and UVtruth.inr")
    parser.add_argument("--picture", type=Path, help="draw Jupiter's flow here")
    options = parser.parse_args()
    for name, pattern in (("jupiter", "*.tif"), ("particles", "run*.tif")):
        if not (folder := getattr(options, name)):
            continue
        frames = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob(pattern))]
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch, "flow.hfm")
            seconds, _ = timed_fit([pattern, "--pixel-size=1", "--dt=1", "--diffusivity=0"], folder, model)
            flows = {f"hfm-vtk in {seconds:.0f} s": displacement(hfm_vtk.load(model), frames[0].shape)}
        if name == "jupiter" and options.picture:
            draw(frames[0], *flows.values(), options.picture)
        flows.update({"DIS": optical_flow(*frames), "no motion": np.zeros((2, *frames[0].shape))})
        for label, flow in flows.items():
            if name == "jupiter":
                print(f"jupiter, {label}: {left_over(frames, flow):.1f} counts are left")
            else:
                true = np.fromfile(folder / "UVtruth.inr", "f4", offset=256).reshape(flow.shape)[:, 8:-8, 8:-8]
                print(f"particles, {label}: {np.linalg.norm(flow[:, 8:-8, 8:-8] - true) / np.linalg.norm(true):.1%}")


if __name__ == "__main__":
    main()
