"""Make recordings that the defaults were not tuned on. Give their folders to pictures.py as --cases."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from hfm_vtk.synthetic.spectral import BOX_SIDE, PeriodicBox

Series = tuple[np.ndarray, np.ndarray, np.ndarray]  # dye, velocity and pressure: (times, [components,] x, y[, z])


def stirred(
    size: int,
    dimension: int,
    wavenumber: float,
    fluid: tuple[float, float],
    spin_up: float,
    times: np.ndarray,
    seed: int,
) -> Series:
    """Decaying turbulence of speed about 1. Lengths are in pixels, and so are the times, as travel at that speed."""
    pixel = BOX_SIDE / size
    box = PeriodicBox(dimension, size, *(value * pixel for value in fluid))
    state = box.advance(box.random_state(np.random.default_rng(seed), wavenumber), spin_up * pixel)

    def states(state: np.ndarray) -> Iterator[np.ndarray]:
        for interval in np.diff(times, prepend=times[0]):
            state = box.advance(state, interval * pixel)
            yield np.concatenate([box.fields(state), [box.pressure(state)]]).astype(np.float32)

    fields = np.array(list(states(state)))
    return fields[:, -2], fields[:, :-2], fields[:, -1]


def write_case(
    folder: Path, source: str, options: dict[str, Any], times: np.ndarray, series: Series, shown: np.ndarray
) -> None:
    """The truth is kept at every third point of `shown`, at up to five times."""
    _, velocity, pressure = series
    steps = np.unique(np.linspace(0, len(times) - 1, 7)[1:-1].round().astype(int))
    where = np.argwhere(shown)[::3]
    truth = {
        "times": times[steps],
        "points": np.pad(where, ((0, 0), (0, 3 - shown.ndim))),
        "weight": np.ones(len(where)),
    }
    truth["velocity"] = velocity[steps][(slice(None), slice(None), *where.T)].swapaxes(1, 2)
    truth["pressure"] = pressure[steps][(slice(None), *where.T)]
    np.savez(folder / "truth.npz", **truth)
    (folder / "case.json").write_text(json.dumps({"input": source, "options": options}))


def photographed(dye: np.ndarray, light: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    """As (times, rows, columns) in 8 bits, with shot noise."""
    brightness = (dye - dye.min()) / np.ptp(dye) * 0.85 + 0.1
    return (
        (rng.poisson(5000 * brightness * light) * (240 / 5000))
        .round()
        .clip(0, 255)
        .astype(np.uint8)
        .swapaxes(1, 2)[:, ::-1]
    )


def filaments(folder: Path) -> None:
    """Large eddies draw the dye into threads and drift past, under a lamp that flickers and leaves the corners dim."""
    times, rng, fluid = np.arange(50) * 1.5, np.random.default_rng(1), (0.25, 0.025)
    dye, velocity, pressure = stirred(448, 2, 4.5, fluid, 70, times, seed=21)
    velocity[:, 0] += 1 / 1.5
    series = tuple(
        np.array([np.roll(field, step, -2)[..., :380, :230] for step, field in enumerate(fields)])
        for fields in (dye, velocity, pressure)
    )
    x, y = np.indices((380, 230))
    light = np.exp(-((x - 150) ** 2 + (y - 100) ** 2) / 300**2) * (1 + 0.02 * rng.standard_normal((len(times), 1, 1)))
    tifffile.imwrite(folder / "frames.tif", photographed(series[0], light, rng), photometric="minisblack")
    options = {"pixel_size": 1, "dt": 1.5, "viscosity": fluid[0], "diffusivity": fluid[1]}
    write_case(folder, "frames.tif", options, times, series, np.ones((380, 230), bool))


def strides(folder: Path) -> None:
    """Six frames of small eddies, with steps of up to 25 pixels, and a disc that hides a part."""
    times, rng, fluid = np.arange(6) * 10.0, np.random.default_rng(2), (0.05, 0.04)
    series = tuple(field[..., :240, :200] for field in stirred(320, 2, 7, fluid, 60, times, seed=22))
    x, y = np.indices((240, 200))
    shown = np.hypot(x - 90, y - 120) > 25
    tifffile.imwrite(folder / "frames.tif", photographed(series[0], shown, rng), photometric="minisblack")
    tifffile.imwrite(folder / "mask.tif", 255 * shown.T[::-1].astype(np.uint8))
    options = {"pixel_size": 1, "dt": 10, "viscosity": fluid[0], "diffusivity": fluid[1], "mask": "mask.tif"}
    write_case(folder, "frames.tif", options, times, series, shown)


def volume(folder: Path) -> None:
    """A cube of 56 voxels a side, cut from 3D turbulence, at uneven times."""
    rng, fluid = np.random.default_rng(3), (0.06, 0.05)
    times = np.cumsum(rng.uniform(1, 2, 12))
    series = tuple(field[..., :56, :56, :56] for field in stirred(80, 3, 3, fluid, 8, times, seed=23))
    x, y, z = np.indices((56,) * 3).reshape(3, -1).astype(np.float32)
    dye = series[0].reshape(len(times), -1)
    np.savez(
        folder / "dye.npz",
        t=times,
        x=x,
        y=y,
        z=z,
        c=dye + 0.02 * dye.std() * rng.standard_normal(dye.shape, np.float32),
    )
    write_case(
        folder, "dye.npz", {"viscosity": fluid[0], "diffusivity": fluid[1]}, times, series, np.ones((56,) * 3, bool)
    )


def main() -> None:
    makers = {make.__name__: make for make in (filaments, strides, volume)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", nargs="+", choices=makers, default=list(makers))
    options = parser.parse_args()
    for name in options.cases:
        (options.folder / name).mkdir(parents=True, exist_ok=True)
        makers[name](options.folder / name)


if __name__ == "__main__":
    main()
