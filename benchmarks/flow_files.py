"""Write a flow on a regular grid as the reference flows are laid out: data.npz, mesh.vtu and perhaps wall.vtp."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvista as pv

TRUTH_SNAPSHOTS = 11


@dataclass
class Wall:
    curve: pv.PolyData  # of line cells
    normals: np.ndarray  # (m, 3), into the fluid
    loads: Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray]]  # pressure (m,) and shear stress (m, 3)


@dataclass
class GridFlow:
    """Fields have one axis for each of x, y and perhaps z, last."""

    centres: list[np.ndarray]  # of the cells, along each axis
    times: np.ndarray
    dye: np.ndarray  # (T, ...)
    truth: Callable[[int], np.ndarray]  # at a step: the velocity's components, then the pressure
    viscosity: float
    diffusivity: float
    unresolved: float  # the largest share of the dye's spread, at any time, in the solver's finest modes
    wall: Wall | None = None


def write_flow(flow: GridFlow, folder: Path) -> None:
    dimension, flat = len(flow.centres), 3 - len(flow.centres)
    spacing = [axis[1] - axis[0] for axis in flow.centres]
    grid = pv.ImageData(
        dimensions=[len(axis) + 1 for axis in flow.centres] + [1] * flat,
        spacing=spacing + [1] * flat,
        origin=[axis[0] - step / 2 for axis, step in zip(flow.centres, spacing)] + [0] * flat,
    )
    steps = np.linspace(0, len(flow.times) - 1, TRUTH_SNAPSHOTS).round().astype(int)
    truth = np.array([_by_cell(flow.truth(step)).T for step in steps])
    arrays = {
        "points": grid.cell_centers().points,
        "concentration": _by_cell(flow.dye),
        "velocity": np.pad(truth[..., :-1], [(0, 0), (0, 0), (0, flat)]),
        "pressure": truth[..., -1],
    }
    folder.mkdir(parents=True, exist_ok=True)
    grid.cast_to_structured_grid().cast_to_unstructured_grid().save(folder / "mesh.vtu")
    if flow.wall:
        flow.wall.curve.save(folder / "wall.vtp")
        arrays.update(_wall_arrays(flow.wall, flow.times[steps]))
    np.savez_compressed(
        folder / "data.npz",
        t=flow.times,
        truth_steps=steps,
        cell_size=np.full(grid.n_cells, np.prod(spacing)),
        viscosity=flow.viscosity,
        diffusivity=flow.diffusivity,
        dimension=dimension,
        **{name: np.asarray(values, np.float32) for name, values in arrays.items()},
    )


def _by_cell(fields: np.ndarray) -> np.ndarray:
    """(k, x, y, ...) to (k, cells), in VTK's order."""
    return fields.reshape(len(fields), -1, order="F")


def _wall_arrays(wall: Wall, times: np.ndarray) -> dict[str, np.ndarray]:
    centres = wall.curve.cell_centers().points
    pressure, shear = zip(*(wall.loads(centres, time) for time in times))
    return {
        "wall_points": centres,
        "wall_normals": wall.normals,
        "wall_size": wall.curve.compute_cell_sizes()["Length"],
        "wall_pressure": np.array(pressure),
        "wall_shear_stress": np.array(shear),
    }
