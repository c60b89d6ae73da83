"""Make flows that the defaults were not tuned on. Give their folders to accuracy.py as --cases."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvista as pv
from fed_dye import MIDDLE, SIZE, carry_dye, cell_centres, plateau, unresolved_share
from flow_files import GridFlow, Wall, write_flow
from wakes import WAKES

from hfm_vtk.synthetic.spectral import BOX_SIDE, PeriodicBox

MOST_UNRESOLVED = 2e-3


def decaying_vortices(
    box: PeriodicBox, state: np.ndarray, times: np.ndarray, fluid: tuple[float, float], source: np.ndarray | float = 0
) -> GridFlow:
    """A window of half the box's side. `source` is the spectrum of the rate at which dye is added."""
    along = slice(box.shape[0] // 2)
    window, steps, shares = (slice(None), *[along] * len(box.shape)), [], []
    for interval in np.diff(times, prepend=0):
        state[-1] += source * interval / 2
        state = box.advance(state, interval)
        state[-1] += source * interval / 2
        steps.append(
            np.concatenate([box.fields(state[:-1]), [box.pressure(state)], box.fields(state[-1:])])[window].copy()
        )
        shares.append(unresolved_share(box, state[-1]))
    fields, centres = np.array(steps), np.linspace(0, BOX_SIDE, box.shape[0], endpoint=False)[along]
    return GridFlow([centres] * len(box.shape), times, fields[:, -1], lambda k: fields[k, :-1], *fluid, max(shares))


def fast_vortices() -> GridFlow:
    """A fifth of the reference vortices' viscosity, and dye that starts as a tilted chequerboard."""
    fluid = (0.002, 0.005)
    box = PeriodicBox(2, 256, *fluid)
    state = box.random_state(np.random.default_rng(11), wavenumber=2.0)
    x, y = np.indices(box.shape) * BOX_SIDE / box.shape[0]
    state[-1] = box.spectrum(0.5 + 0.5 * np.tanh(2 * np.sin(2 * x + y) * np.sin(x - 2 * y)))
    return decaying_vortices(box, state, np.linspace(0, 1.6, 81), fluid)


def smooth_3d() -> GridFlow:
    fluid = (0.025, 0.04)
    box = PeriodicBox(3, 64, *fluid)
    rng = np.random.default_rng(12)
    state = box.random_state(rng, wavenumber=1.3)
    state[-1] = box.random_state(rng, wavenumber=1.0)[-1]
    return decaying_vortices(box, state, np.linspace(0, 1.2, 41), fluid)


def troubled_vortices(trouble: str) -> GridFlow:
    """With dye in a corner only, or with a source of dye that the equations do not know."""
    fluid = (0.01, 0.01)
    box = PeriodicBox(2, 192, *fluid)
    state = box.random_state(np.random.default_rng(13), wavenumber=2.0)
    x, y = np.indices(box.shape) * BOX_SIDE / box.shape[0]
    times = np.linspace(0, 0.6, 41)
    if trouble == "source":
        nozzle = 6 * box.fields(state[-1]).std() * np.exp(-((x - 1.5) ** 2 + (y - 1.7) ** 2) / 0.1)
        return decaying_vortices(box, state, times, fluid, box.spectrum(nozzle))
    across = (np.sin((x - 0.8) / 2) ** 2 + np.sin((y - 0.8) / 2) ** 2) / 0.1
    state[-1] = box.spectrum(np.exp(-(across**2)) * (1 + np.sin(5 * x) * np.sin(4 * y)))
    return decaying_vortices(box, state, times, fluid)


def slice_of_3d() -> GridFlow:
    """One plane of a fully 3D flow, which the 2D equations cannot explain."""
    flow = smooth_3d()
    plane = flow.dye.shape[-1] // 2
    return replace(
        flow, centres=flow.centres[:2], dye=flow.dye[..., plane], truth=lambda k: flow.truth(k)[[0, 1, 3], ..., plane]
    )


def womersley() -> GridFlow:
    """Exact pulsing flow between walls at y = 0 and 1, with a mean speed of 1 and uneven pulses of dye.

    The box holds the channel and its mirror image, so no dye passes through the walls.
    """
    viscosity, diffusivity, frequency, swing = 0.015, 0.005, np.pi, 1.5
    layer, times = np.sqrt(1j * frequency / viscosity), np.linspace(0, 4, 101)
    x, y, channel = cell_centres(8)[:, None], cell_centres(2), slice(SIZE // 2)
    across = y % 1 - 0.5

    def pulse(time: float) -> complex:
        return swing * np.exp(1j * frequency * time)

    def velocity(time: float) -> np.ndarray:
        wave = pulse(time) / (1j * frequency) * (1 - np.cosh(layer * across) / np.cosh(layer / 2))
        return np.array([1.5 - 6 * across**2 + wave.real, 0 * y])[:, None] + 0 * x

    def pressure(along: np.ndarray, time: float) -> np.ndarray:
        return -(12 * viscosity + pulse(time).real) * along

    def loads(points: np.ndarray, time: float) -> tuple[np.ndarray, np.ndarray]:
        rate = 6 + (pulse(time) / (1j * frequency) * layer * np.tanh(layer / 2)).real
        return pressure(points[:, 0], time), np.tile([viscosity * rate, 0, 0], (len(points), 1))

    def feed(time: float) -> np.ndarray:
        return np.sin(1.9 * time) ** 2 * (1 + 0.4 * np.cos(np.pi * y) * np.sin(2.3 * time))

    def truth(step: int) -> np.ndarray:
        return np.array([*velocity(times[step]), pressure(x + 0 * y, times[step])])[:, MIDDLE, channel]

    dye, unresolved = carry_dye((8, 2), velocity, feed, 1 - plateau()[:, None], diffusivity, times)
    curve = pv.merge([pv.lines_from_points(np.linspace([2, h, 0], [6, h, 0], SIZE // 2 + 1)) for h in (0, 1)])
    wall = Wall(curve, np.sign(0.5 - curve.cell_centers().points) * [0, 1, 0], loads)
    centres = [x[MIDDLE, 0], y[channel]]
    return GridFlow(centres, times, dye[:, MIDDLE, channel], truth, viscosity, diffusivity, unresolved, wall)


def passing_vortices(duration: float) -> GridFlow:
    """Exact vortices that a stream of speed 1 carries past a window. They neither fade with time nor repeat.

    The stream function is y plus waves exp(q . x - i w t). All have q . q = -K^2, so their vorticity is K^2 times their
    stream function and they do not carry one another. As in Kovasznay's flow, they decay in space and not in time.
    """
    viscosity, diffusivity, wavenumber = 0.01, 0.015, 2.2
    angles, amplitudes = np.radians([32, 71, 139]), np.array([0.17, 0.13, 0.15])
    decay = viscosity * wavenumber**2 / np.sin(angles)
    q = (-decay + 0j) * [np.sin(angles), -np.cos(angles)]
    q += 1j * np.hypot(wavenumber, decay) * [np.cos(angles), np.sin(angles)]
    centres, times = cell_centres(BOX_SIDE), np.linspace(0, duration, round(20 * duration) + 1)
    x, y = centres[:, None], centres
    waves = amplitudes * np.exp(q[0] * (x[..., None] - np.pi) + q[1] * (y[:, None] - np.pi))
    shapes = np.array([waves * q[1], -waves * q[0], waves]).reshape(-1, len(angles))
    stream, inner = np.array([1.0, 0.0])[:, None, None], np.outer(plateau(), plateau())

    def swirl(time: float) -> np.ndarray:
        """The waves' velocity and stream function."""
        return (shapes @ np.exp(-1j * q[0].imag * time)).real.reshape(3, SIZE, SIZE)

    def truth(step: int) -> np.ndarray:
        u, v, psi = swirl(times[step])[:, MIDDLE, MIDDLE]
        return np.array([1 + u, v, -(u**2 + v**2 + (wavenumber * psi) ** 2) / 2])

    def feed(time: float) -> np.ndarray:
        return 0.5 + 0.3 * np.sin(3 * y + 0.9 * time) + 0.2 * np.cos(2 * y) * np.sin(2.7 * time)

    def velocity(time: float) -> np.ndarray:
        return stream + inner * swirl(time)[:2]

    dye, unresolved = carry_dye((BOX_SIDE, BOX_SIDE), velocity, feed, 1 - inner, diffusivity, times)
    return GridFlow([centres[MIDDLE]] * 2, times, dye[:, MIDDLE, MIDDLE], truth, viscosity, diffusivity, unresolved)


def main() -> None:
    makers: dict[str, Callable[[], GridFlow]] = {
        "fast_vortices": fast_vortices,
        "smooth3d": smooth_3d,
        "womersley": womersley,
        "passing": lambda: passing_vortices(options.duration),
        "passing_long": lambda: passing_vortices(10 * options.duration),
        "corner": lambda: troubled_vortices("corner"),
        "source": lambda: troubled_vortices("source"),
        "slice": slice_of_3d,
        **WAKES,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--cases", nargs="+", choices=list(makers), default=list(makers))
    parser.add_argument("--duration", type=float, default=4.0, help="of passing; passing_long is ten times as long")
    options = parser.parse_args()
    for name in options.cases:
        flow = makers[name]()
        print(f"{name}: {flow.dye.shape} samples, {flow.unresolved:.1e} of the dye in the finest modes", flush=True)
        if not flow.unresolved <= MOST_UNRESOLVED:
            sys.exit(f"{name} is not resolved: the limit is {MOST_UNRESOLVED:g}.")
        write_flow(flow, options.folder / name)


if __name__ == "__main__":
    main()
