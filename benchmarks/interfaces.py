"""Wall seconds of each feature through Python, the command line, PyVista and ParaView, on two sizes of input.

Each cell is one try. A command's time includes the start of its process. Each other column is one fresh process that
goes down the rows, so a row pays for the imports that it is the first to need. The rows after the fit share one model,
but for the wall stress and the source, whose model has shear thinning and sources.
A dash marks a feature that the interface lacks. Exits with 1 if a cell failed.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyvista as pv
from cases import PRODUCT_COMMAND
from large import pattern
from report import markdown
from runs import last_words

import hfm_vtk
from hfm_vtk.files.writing import write_series
from hfm_vtk.frontends.paraview.install import plugin_path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from real_paraview import environment

Cells = dict[str, float | str]  # for each feature its seconds, or why it failed
TIMES = np.linspace(0, 1, 11)
VELOCITY = (0.2, 0.1, 0.0)

COMMANDS = {
    "read": "info dye.pvd",
    "fit": "fit dye.pvd -o command.hfm --viscosity 0.01 --diffusivity 0 --steps {steps}",
    "predict one time": "predict flow.hfm --mesh mesh.vtu --times 0.5 -o one.vtu",
    "write a series": "predict flow.hfm --mesh mesh.vtu -o command.pvd",
    "forces": "forces flow.hfm --wall wall.vtp -o forces.csv",
    "compare": "compare flow.hfm truth.pvd",
    "report": "report flow.hfm -o command.png",
    "fit velocities": "fit --velocity piv.pvd -o command_piv.hfm --viscosity 0.01 --steps {steps}",
    "fit, moving wall": "fit dye.pvd --wall moving.pvd -o moved.hfm --viscosity 0.01 --diffusivity 0 --steps {steps}",
    "thinning wall stress": "predict physics.hfm --mesh wall.vtp --times 0.5 --fields wall_shear_stress -o stress.vtu",
    "source field": "predict physics.hfm --mesh mesh.vtu --times 0.5 --fields source -o source.vtu",
}
PYTHON = {
    "start": "import hfm_vtk, numpy",
    "read": "snapshots = hfm_vtk.read('dye.pvd')",
    "fit": "hfm_vtk.fit(snapshots, 0.01, 0, steps={steps}, progress=False).save('python.hfm')",
    "predict one time": "hfm_vtk.load('flow.hfm').predict(numpy.load('points.npy'), 0.5)",
    "report": "hfm_vtk.report('flow.hfm', 'python.png')",
    "forces": "import pyvista; hfm_vtk.load('flow.hfm').forces(pyvista.read('wall.vtp'))",
    "fit velocities": "hfm_vtk.fit(hfm_vtk.read(velocity='piv.pvd'), 0.01, steps={steps}, progress=False)",
    "fit, moving wall": "moved = hfm_vtk.read('dye.pvd', wall='moving.pvd')\n"
    "hfm_vtk.fit(moved, 0.01, 0, steps={steps}, progress=False)",
    "thinning wall stress": "hfm_vtk.load('physics.hfm').sample(pyvista.read('wall.vtp'), 0.5)['wall_shear_stress']",
    "source field": "hfm_vtk.load('physics.hfm').predict(numpy.load('points.npy'), 0.5, 'source')['source']",
}
PYVISTA = {
    "start": "import hfm_vtk, pyvista",
    "read": "snapshots = hfm_vtk.read(pyvista.get_reader('dye.pvd'))",
    "fit": "hfm_vtk.fit(snapshots, 0.01, 0, steps={steps}, progress=False).save('pyvista.hfm')",
    "predict one time": "pyvista.read('mesh.vtu').hfm.sample('flow.hfm', 0.5)",
    "write a series": "model, mesh = hfm_vtk.load('flow.hfm'), pyvista.read('mesh.vtu')\n"
    "for k, when in enumerate(model.times): mesh.hfm.sample(model, when).save('pyvista_%d.vtu' % k)",
    "forces": "hfm_vtk.load('flow.hfm').forces(pyvista.read('wall.vtp'))",
    "fit velocities": "piv = hfm_vtk.read(velocity=pyvista.get_reader('piv.pvd'))\n"
    "hfm_vtk.fit(piv, 0.01, steps={steps}, progress=False)",
    "fit, moving wall": "moved = hfm_vtk.read(pyvista.get_reader('dye.pvd'), wall=pyvista.get_reader('moving.pvd'))\n"
    "hfm_vtk.fit(moved, 0.01, 0, steps={steps}, progress=False)",
    "thinning wall stress": "pyvista.read('wall.vtp').hfm.sample('physics.hfm', 0.5)['wall_shear_stress']",
    "source field": "pyvista.read('mesh.vtu').hfm.sample('physics.hfm', 0.5, 'source')['source']",
}
# ParaView prints a filter's errors and never raises them, so each result is checked.
PARAVIEW = {
    "start": "from paraview.simple import *; LoadPlugin({plugin!r}, ns=globals())",
    "read": "dye = OpenDataFile('dye.pvd')\n"
    "for when in dye.TimestepValues: dye.UpdatePipeline(when)\n"
    "assert 'dye' in dye.PointData.keys()",
    "fit": "fit = HFMFit(Input=dye, Viscosity=0.01, Diffusivity=0, Steps={steps}, ModelFile='paraview.hfm')\n"
    "fit.Anyway = 1; fit.UpdatePipeline(0.5); assert 'velocity' in fit.PointData.keys()",
    "predict one time": "flow = HFMFlow(Input=OpenDataFile('mesh.vtu'), ModelFile='flow.hfm')\n"
    "flow.UpdatePipeline(0.5); assert 'velocity' in flow.PointData.keys()",
    "write a series": "flow = HFMFlow(Input=OpenDataFile('mesh.vtu'), ModelFile='flow.hfm')\n"
    "SaveData('paraview.pvd', flow, WriteTimeSteps=1)\n"
    "assert open('paraview.pvd').read().count('<DataSet') == {snapshots} and 'velocity' in flow.PointData.keys()",
    "forces": "forces = HFMForces(Input=OpenDataFile('wall.vtp'), ModelFile='flow.hfm')\n"
    "assert servermanager.Fetch(forces).GetNumberOfRows() == {snapshots}",
    "fit velocities": "piv = OpenDataFile('piv.pvd')\n"
    "fit = HFMFit(Input=piv, VelocityArray='velocity', Viscosity=0.01, Steps={steps}, ModelFile='paraview_piv.hfm')\n"
    "fit.Anyway = 1; fit.UpdatePipeline(0.5); assert 'pressure' in fit.PointData.keys()",
    "fit, moving wall": "wall = OpenDataFile('moving.pvd')\n"
    "fit = HFMFit(Input=dye, Wall=wall, Viscosity=0.01, Diffusivity=0, Steps={steps}, ModelFile='paraview_wall.hfm')\n"
    "fit.Anyway = 1; fit.UpdatePipeline(0.5); assert 'velocity' in fit.PointData.keys()",
    "thinning wall stress": "wall = OpenDataFile('wall.vtp')\n"
    "flow = HFMFlow(Input=wall, ModelFile='physics.hfm', Fields=['wall_shear_stress'])\n"
    "flow.UpdatePipeline(0.5); assert 'wall_shear_stress' in flow.PointData.keys()",
    "source field": "flow = HFMFlow(Input=OpenDataFile('mesh.vtu'), ModelFile='physics.hfm', Fields=['source'])\n"
    "flow.UpdatePipeline(0.5); assert 'source' in flow.PointData.keys()",
}
# A line for each cell as it ends, so that a crash keeps the earlier ones.
TIMER = """
import json, sys, time
for feature, code in json.loads(sys.argv[1]).items():
    started = time.perf_counter()
    try:
        exec(code, globals())
        result = time.perf_counter() - started
    except Exception as error:
        result = repr(error)
    print("\\nCELL", json.dumps([feature, result]), flush=True)
"""


def trusted(model: hfm_vtk.Model) -> hfm_vtk.Model:
    """However short its fit was, so that each row is timed with the checks of a model that passes."""
    model.record.update(speed=1e9, residuals=dict.fromkeys(model.record["residuals"], 0.0), undetermined=[])
    return model


def write_inputs(folder: Path, count: int, steps: int) -> int:
    """A drifting dye on a square of quadrilaterals, its truth, vortices, round walls and models. Returns the points."""
    side = round(count**0.5)
    mesh = pv.ImageData(dimensions=(side, side, 1), spacing=[1 / (side - 1)] * 3).cast_to_unstructured_grid()

    def with_array(name: str, values: np.ndarray) -> pv.DataSet:
        copy = mesh.copy(deep=False)
        copy[name] = values
        return copy

    dyes = [pattern(*(mesh.points - when * np.array(VELOCITY)).T[:2]) for when in TIMES]
    write_series(folder / "dye.pvd", TIMES, lambda step: with_array("dye", dyes[step]))
    write_series(folder / "truth.pvd", TIMES, lambda _: with_array("velocity", np.tile(VELOCITY, (side**2, 1))))
    mesh.save(folder / "mesh.vtu")
    np.save(folder / "points.npy", mesh.points)
    x, y = 2 * np.pi * mesh.points.T[:2]
    vortices = np.stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), 0 * x], axis=1)
    write_series(folder / "piv.pvd", TIMES, lambda step: with_array("velocity", vortices * np.exp(-TIMES[step])))
    wall = pv.Polygon(center=(0.5, 0.5, 0), radius=0.2, n_sides=max(count // 100, 8), fill=False)
    wall.save(folder / "wall.vtp")
    write_series(folder / "moving.pvd", TIMES, lambda step: wall.translate(TIMES[step] * np.array(VELOCITY)))
    try:
        snapshots = hfm_vtk.read(folder / "dye.pvd")
        for name, physics in {"flow": {}, "physics": {"shear_thinning": "blood", "sources": True}}.items():
            model = hfm_vtk.fit(snapshots, 0.01, 0, steps=steps, progress=False, anyway=True, **physics)
            trusted(model).save(folder / f"{name}.hfm")
    except hfm_vtk.HFMError as error:
        print(f"The rows after the fit have no model: {error}", file=sys.stderr)
    return mesh.n_points


def time_commands(folder: Path, steps: int) -> Cells:
    cells: Cells = {}
    for feature, line in {"start": "--version", **COMMANDS}.items():
        command, started = [*PRODUCT_COMMAND, *line.format(steps=steps).split()], time.perf_counter()
        command += ["--anyway"] * line.startswith("fit")
        process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        cells[feature] = last_words(process) if process.returncode else time.perf_counter() - started
    return cells


def time_script(program: list[str], features: dict[str, str], folder: Path, steps: int) -> Cells:
    if not shutil.which(program[0]):
        return dict.fromkeys(features, f"{program[0]} is not on the PATH")
    given = {"steps": steps, "snapshots": len(TIMES), "plugin": str(plugin_path())}
    (folder / "timer.py").write_text(TIMER)
    command = [*program, "timer.py", json.dumps({name: code.format(**given) for name, code in features.items()})]
    process = subprocess.run(command, cwd=folder, env=environment(folder), capture_output=True, text=True)
    ended = (json.loads(line[5:]) for line in process.stdout.splitlines() if line.startswith("CELL "))
    return {**dict.fromkeys(features, last_words(process)), **dict(ended)}


def measure(count: int, steps: int) -> tuple[int, dict[str, Cells]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return write_inputs(folder, count, steps), {
            "Python": time_script([sys.executable], PYTHON, folder, steps),
            "command line": time_commands(folder, steps),
            "PyVista": time_script([sys.executable], PYVISTA, folder, steps),
            "ParaView": time_script(["pvpython", "--dr"], PARAVIEW, folder, steps),
        }


def shown(cell: float | str | None) -> str:
    return "-" if cell is None else "failed" if isinstance(cell, str) else f"{cell:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, nargs="+", default=[10_000, 100_000], help="of each input's mesh")
    parser.add_argument("--steps", type=int, default=100, help="of each fit")
    options = parser.parse_args()
    results = dict(measure(count, options.steps) for count in options.points)
    rows, failures = [["feature", "points", *next(iter(results.values()))]], []
    for feature in ["start", *COMMANDS]:
        for count, columns in results.items():
            cells = {name: column.get(feature) for name, column in columns.items()}
            rows.append([feature, f"{count:,}", *map(shown, cells.values())])
            failures += [f"{feature}, {count:,}, {name}: {why}" for name, why in cells.items() if isinstance(why, str)]
    print(f"Wall seconds, for {len(TIMES)} snapshots and fits of {options.steps} steps.\n\n{markdown(rows)}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
