"""The cost of reading and checking a series, against the stock reader and against its size.

python benchmarks/reading.py [--side 40] [--steps 20] [--only NAME] [--recording FILE]...
Times are CPU times, the best of a few runs. Exits with 1 on a miss.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pyvista as pv
import tifffile
import xarray

import hfm_vtk
from hfm_vtk.files.readers.vtk.common import times_of
from hfm_vtk.files.writing import write_series as write_own

# The tests' writers make the solvers' files.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import instrument_files as files
from series_files import box, dyed, write_pvd
from solver_files import write_ensight, write_exodus, write_foam

MAX_RATIO = 1.3
MAX_GROWTH = 13
MAX_LIBRARY_RATIO = 3  # A library only loads, so copying and checking alone can take longer.
LEAST_SECONDS = 0.2  # below which that ratio says nothing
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


def write_instrument(name: str, folder: Path, side: int, steps: int) -> Path:
    """Frames or volumes of side**3 counts, or a solver's mesh of about as many points."""
    path, times, width = folder / name, [step / 8 for step in range(steps)], 2 * round(side**1.5 / 2)
    volumes = np.random.default_rng(0).integers(100, 900, (steps, side, side, side), "u2")
    frames = np.resize(volumes, (steps, width, width))

    def dye(points: np.ndarray, moment: float) -> np.ndarray:
        return np.sin(points.sum(1) / side + moment)

    match path.suffix:
        case ".dcm":
            plane = {"PixelSpacing": [1, 1], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}
            for step, depth in np.ndindex(steps, side):
                place = {"ImagePositionPatient": [0, 0, depth], "TriggerTime": step}
                files.write_dicom(folder / f"{step}_{depth}.dcm", volumes[step, depth], **plane, **place)
            return folder / "*.dcm"
        case ".gz":
            files.write_nifti(path, volumes)
        case ".nc":
            axes = {"time": times, **dict.fromkeys("zyx", range(side))}
            xarray.DataArray(volumes, axes, name="c").to_netcdf(path)
        case ".tif":
            tifffile.imwrite(path, volumes, imagej=True, metadata={"axes": "TZYX", "unit": "um", "finterval": 1})
        case ".czi" | ".lif":
            (files.write_czi if path.suffix == ".czi" else files.write_lif)(path, volumes, (1, 1, 1), 1)
        case ".cine" | ".cih":
            (files.write_cine if path.suffix == ".cine" else files.write_photron)(path, frames)
        case ".npy":
            np.save(path, frames)
        case ".cgns":
            files.write_cgns(path, dye, times, (side,) * 3)
        case ".nek5000":
            files.write_nek(folder, dye, times, (side // 3,) * 3)
        case ".h5":
            files.write_fluent(folder, dye, times, width, width)
        case ".vec":
            np.savetxt(path, np.c_[np.indices(frames.shape[1:]).reshape(2, -1).T, frames[:2].reshape(2, -1).T])
    return path


def fluent_read(path: Path) -> None:
    pv.read(path)
    for data in path.parent.glob("*.dat.h5"):
        with import_module("h5py").File(data) as file:
            [section[()] for section in file["results/1/phase-1/cells/SV_UDS_0"].values()]


def cgns_read(path: Path) -> None:
    reader = pv.get_reader(path).reader
    for moment in times_of(reader):
        reader.UpdateTimeStep(moment)


LIBRARIES: dict[str, Callable[[Path], object]] = {
    ".dcm": lambda path: [import_module("pydicom").dcmread(own).pixel_array for own in path.parent.glob(path.name)],
    ".nii.gz": lambda path: import_module("nibabel").load(path).get_fdata(),
    ".nc": xarray.load_dataset,
    ".tif": tifffile.imread,
    ".czi": lambda path: import_module("czifile").imread(path),
    ".lif": lambda path: import_module("liffile").imread(path),
    ".cine": lambda path: [frame.to_ndarray() for frame in import_module("av").open(path).decode()],
    ".cih": lambda path: np.fromfile(path.with_suffix(".mraw"), "u2"),
    ".npy": np.load,
    ".cgns": cgns_read,
    ".nek5000": lambda path: stock_read(path),
    ".cas.h5": fluent_read,
    ".vec": np.loadtxt,
}
# Nothing here can write these, so they are timed on a --recording.
RECORDED: dict[str, Callable[[Path], object]] = {
    ".nd2": lambda path: import_module("nd2").imread(path),
    **dict.fromkeys((".im7", ".vc7"), lambda path: import_module("lvpyio").read_buffer(str(path))[0].as_masked_array()),
}


def beside_library(path: Path, library: Callable[[Path], object]) -> bool:
    """Prints a row, and says if it is a miss."""
    suffix = path.suffix.lower()
    options: dict = {"velocity" if suffix in (".vec", ".vc7") else "source": path, "steady": True}
    options |= {"pixel_size": 1} if suffix in (".cine", ".cih", ".npy", ".im7") else {}
    options |= {".npy": {"dt": 1}, ".nek5000": {"array": "s1"}, ".nd2": {"channel": 1}}.get(suffix, {})
    ours, stock = cpu_seconds(lambda _: hfm_vtk.read(**options), path), cpu_seconds(library, path)
    print(f"{path.name:26}{ours:9.3f}{stock:10.3f}{ours / stock:7.2f}", flush=True)
    return ours > max(MAX_LIBRARY_RATIO * stock, LEAST_SECONDS)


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
    parser.add_argument("--recording", type=Path, action="append", default=[], help="An .nd2, .im7 or .vc7 file.")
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
    for ending, library in LIBRARIES.items():
        if options.only in f"run{ending}":
            with tempfile.TemporaryDirectory() as folder:
                missed |= beside_library(write_instrument(f"run{ending}", Path(folder), side, steps), library)
    for path in options.recording:
        missed |= beside_library(path, RECORDED[path.suffix.lower()])
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
