"""The error of a fit to a camera's frames of a 2D reference flow, beside that of a fit to the clean concentration.

python benchmarks/camera.py FLOWS/vortices --seconds 60. Exits with 1 if a camera's error is over twice the clean one.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyvista as pv
import tifffile
from cases import flow_tools
from scipy.interpolate import LinearNDInterpolator, NearestNDInterpolator
from scoring import answers

import hfm_vtk

MAX_RATIO = 2
READ_NOISE = 1.0  # counts
ELECTRONS_A_COUNT = 40  # so a full well of 10,000
HOT_PIXELS = 5
GLINTS = 3  # in each frame
BLANK_FRAMES = 16
ABSORBANCE = 1.5  # of the densest dark dye
KINDS = ("clean", "bright", "dark", "dark-without-blank")


class Scene(NamedTuple):
    """Images have their top row first."""

    dye: np.ndarray  # (T, rows, columns)
    fluid: np.ndarray  # (rows, columns)
    pixel_size: float
    origin: np.ndarray  # (3,), of the bottom left pixel


def scene_of(flow: dict[str, Any]) -> Scene:
    """Pixels as large as the flow's typical cell. On a uniform grid they are its cells."""
    mesh, centres = pv.read(flow["folder"] / "mesh.vtu"), flow["points"][:, :2].astype(float)
    size = float(np.sqrt(np.median(flow["cell_size"])))
    low, high = np.reshape(mesh.bounds, (3, 2))[:2].T
    x, y = np.meshgrid(*(a + size * (0.5 + np.arange(np.ceil((b - a) / size - 1e-3))) for a, b in zip(low, high)))
    dye = LinearNDInterpolator(centres, flow["concentration"].T)(x, y)
    dye = np.where(np.isnan(dye), NearestNDInterpolator(centres, flow["concentration"].T)(x, y), dye)
    height = float(flow["points"][0, 2])
    fluid = mesh.find_containing_cell(np.c_[x.ravel(), y.ravel(), np.full(x.size, height)]).reshape(x.shape) >= 0
    fluid[tuple(((centres - low) // size).astype(int).T[::-1])] = True  # Every cell is scored.
    return Scene(np.moveaxis(dye, -1, 0)[:, ::-1], fluid[::-1], size, np.array([x[0, 0], y[0, 0], height]))


def lighting(shape: tuple[int, ...]) -> np.ndarray:
    """A sheet of light that is brightest off centre and fades along its way, to under half in the corners."""
    y, x = np.meshgrid(*(np.linspace(0, 1, size) for size in shape), indexing="ij")
    light = np.exp(-(((y - 0.4) / 0.8) ** 2)) * (1 - 0.3 * x) * (1 + 0.04 * np.sin(9 * y + 2 * x))
    return light / light.max()


def exposed(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """8-bit frames with shot noise, read noise, hot pixels that stay and glints that do not."""
    counts = rng.poisson(light * ELECTRONS_A_COUNT) / ELECTRONS_A_COUNT + rng.normal(0, READ_NOISE, light.shape)
    flat = counts.reshape(len(counts), -1)
    flat[:, np.random.default_rng(0).integers(flat.shape[1], size=HOT_PIXELS)] = 255
    np.put_along_axis(flat, rng.integers(flat.shape[1], size=(len(flat), GLINTS)), 255, axis=1)
    return np.rint(counts).clip(0, 255).astype(np.uint8)


def recorded(kind: str, scene: Scene, dt: float, folder: Path, rng: np.random.Generator) -> hfm_vtk.Snapshots:
    if kind == "clean":
        y, x = (scene.pixel_size * np.arange(size) for size in scene.fluid.shape)
        np.savez(folder / "clean.npz", x=x, y=y[::-1], c=np.where(scene.fluid, scene.dye, np.nan))
        return hfm_vtk.read(folder / "clean.npz", dt=dt)
    dye, light = (scene.dye - scene.dye.min()) / np.ptp(scene.dye), 235 * lighting(scene.fluid.shape)
    options: dict[str, Any] = {"dark_dye": kind != "bright", "mask": scene.fluid}
    signal = np.exp(-ABSORBANCE * dye) if options["dark_dye"] else 0.03 + 0.97 * dye
    tifffile.imwrite(folder / f"{kind}.tif", exposed(light * signal, rng))
    if kind == "dark":
        options["background"] = folder / "blank.tif"
        tifffile.imwrite(options["background"], exposed(np.array([light] * BLANK_FRAMES), rng))
    return hfm_vtk.read(folder / f"{kind}.tif", pixel_size=scene.pixel_size, dt=dt, **options)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="a reference flow's folder, which has flows.py beside it")
    budget = parser.add_mutually_exclusive_group(required=True)
    budget.add_argument("--seconds", type=float, help="for each fit")
    budget.add_argument("--steps", type=int, help="for each fit")
    parser.add_argument("--kinds", nargs="+", choices=KINDS[1:], default=KINDS[1:])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the frames here")
    options = parser.parse_args()
    tools = flow_tools(options.flow.resolve().parent)
    flow = tools.load(options.flow)
    times = flow["t"]
    dt = (times[-1] - times[0]) / (len(times) - 1)
    if flow["dimension"] != 2 or not np.allclose(np.diff(times), dt):
        parser.error("A camera needs a 2D flow at even times.")
    scene, errors = scene_of(flow), {}
    settings = {name: float(flow[name]) for name in ("viscosity", "diffusivity")}
    settings.update({name: getattr(options, name) for name in ("seconds", "steps", "seed")})

    def errors_of(model: hfm_vtk.Model) -> dict[str, float]:
        fields = ["velocity", "pressure", "concentration"]
        return tools.score(flow, lambda points, time: answers(model, points - scene.origin, time - times[0], fields))

    print(f"{'frames':20}{'velocity':>10}{'pressure':>10}{'over clean':>12}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for kind in ("clean", *options.kinds):
            snapshots = recorded(kind, scene, dt, folder, np.random.default_rng(options.seed))
            found = errors_of(hfm_vtk.fit(snapshots, **settings, progress=False))
            errors[kind] = found["velocity"]
            ratio = errors[kind] / errors["clean"]
            print(f"{kind:20}{found['velocity']:10.2%}{found['pressure']:10.2%}{ratio:12.2f}", flush=True)
    return int(not all(error <= MAX_RATIO * errors["clean"] for error in errors.values()))


if __name__ == "__main__":
    sys.exit(main())
