"""The cost of reading and checking a series, against the stock reader and against its size.

python benchmarks/reading.py [--side 40] [--steps 20] [--only NAME]
Times are CPU times, the best of a few runs. Exits with 1 on a miss.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyvista as pv

import hfm_vtk
from hfm_vtk.files.writing import write_series as write_own

# The tests' writers make the solvers' files.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from series_files import box, dyed, write_pvd
from solver_files import write_ensight, write_exodus, write_foam

MAX_RATIO = 1.3
MAX_GROWTH = 13
RUNS = 3


def write_vtu(folder: Path, mesh: pv.DataSet, times: list[float], at: str = "point", speed: float = 0) -> Path:
    grid = mesh.cast_to_structured_grid().cast_to_unstructured_grid().rotate_z(20)
    for step, moment in enumerate(times):
        dyed(grid.translate((speed * moment, 0, 0)), moment, at).save(folder / f"{step}.vtu")
    return write_pvd(folder, [(moment, f"{step}.vtu") for step, moment in enumerate(times)])


def write_xdmf(folder: Path, mesh: pv.DataSet, times: list[float]) -> Path:
    write_own(folder / "run.xdmf", times, lambda step: dyed(mesh, times[step]))
    return folder / "run.xdmf"


def write_case(folder: Path, mesh: pv.DataSet, times: list[float]) -> Path:
    (write_foam(folder, mesh, times, binary=True) / "case.foam").touch()
    return folder / "case.foam"


WRITERS: dict[str, Callable[..., Path]] = {
    "vtu, point data": write_vtu,
    "vtu, cell data": partial(write_vtu, at="cell"),
    "vtu, moving, point data": partial(write_vtu, speed=0.1),
    "vtu, moving, cell data": partial(write_vtu, at="cell", speed=0.1),
    "OpenFOAM": write_case,
    "XDMF": write_xdmf,
    "Exodus": lambda folder, mesh, times: write_exodus(folder / "run.exo", mesh, times),
    "EnSight": lambda folder, mesh, times: write_ensight(folder, mesh, times=times),
}


def stock_read(path: Path) -> None:
    reader = pv.get_reader(path)
    for moment in reader.time_values:
        reader.set_active_time_value(moment)
        reader.read()


def cpu_seconds(read: Callable[[Path], object], path: Path) -> float:
    durations = []
    for _ in range(RUNS):
        start = time.process_time()
        read(path)
        durations.append(time.process_time() - start)
    return min(durations)


def measure(
    write: Callable[..., Path], mesh: pv.DataSet, steps: int, *readers: Callable[[Path], object]
) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder), mesh, times=[step / 8 for step in range(steps)])
        return [cpu_seconds(read, path) for read in readers]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=40, help="Points along each side of the box.")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--only", default="", help="Part of a row's name.")
    options = parser.parse_args()
    side, steps, missed = options.side, options.steps, False
    whole, tenth = box(side, side, side + 1), box(side, side, side // 10 + 1)
    print(f"{'':26}{'ours, s':>9}{'stock, s':>10}{'ratio':>7}{'10x steps':>11}{'10x cells':>11}")
    for name, write in WRITERS.items():
        if options.only in name:
            ours, stock = measure(write, whole, steps, hfm_vtk.read, stock_read)
            [short], [small] = (
                measure(write, whole, steps // 10, hfm_vtk.read),
                measure(write, tenth, steps, hfm_vtk.read),
            )
            print(
                f"{name:26}{ours:9.3f}{stock:10.3f}{ours / stock:7.2f}{ours / short:11.1f}{ours / small:11.1f}",
                flush=True,
            )
            missed |= ours > MAX_RATIO * stock or ours > MAX_GROWTH * min(short, small)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
