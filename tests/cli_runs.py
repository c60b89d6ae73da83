"""Running the program inside the test's process, in a folder of its own."""

from pathlib import Path

import numpy as np
import pyvista as pv

from hfm_vtk.frontends.cli import main

FLUID = "--viscosity 0.01 --diffusivity 0.01"


class Shell:
    def __init__(self, tmp_path, monkeypatch, capfd):
        monkeypatch.chdir(tmp_path)
        self.capfd = capfd

    def run(self, line, *more):
        self.capfd.readouterr()
        status = main([*line.split(), *map(str, more)])
        return status, *self.capfd.readouterr()

    def output_of(self, line, *more):
        status, out, err = self.run(line, *more)
        assert status == 0, err
        return out

    def refusal_of(self, line, *more):
        """The one line of a command that fails and leaves the folder as it was."""
        before = folder_contents()
        status, out, err = self.run(line, *more)
        assert status != 0
        assert out == ""
        assert len(err.splitlines()) == 1, err
        assert folder_contents() == before
        return err


def folder_contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def unit_square(points=9):
    return pv.ImageData(dimensions=(points, points, 1), spacing=[1 / (points - 1)] * 3).cast_to_unstructured_grid()


def save_series(stem, times, meshes):
    entries = ""
    for step, (time, mesh) in enumerate(zip(times, meshes)):
        mesh.save(f"{stem}_{step:04d}.vtu")
        entries += f'<DataSet timestep="{time}" file="{stem}_{step:04d}.vtu"/>'
    Path(f"{stem}.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')


def save_dye(stem="dye", times=(2.0, 2.1, 2.2)):
    meshes = [unit_square() for _ in times]
    for mesh, time in zip(meshes, times):
        mesh["dye"] = np.sin(4 * (mesh.points[:, 0] - time)) * np.cos(3 * mesh.points[:, 1])
    save_series(stem, times, meshes)
