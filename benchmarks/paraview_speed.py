"""What the plugin costs inside ParaView's own Python: its loading, and a time step of HFMFlow on 100,000 points.

The cost follows the model's size and region, so give models from real fits.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from hfm_vtk.frontends.paraview.install import plugin_path

POINTS = 100_000
START = """
import inspect; inspect.getargspec = inspect.getfullargspec
import json, sys, time
from paraview.simple import *

def cpu_seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started

plugin, *given = sys.argv[1:]
results = {"loading the plugin": [cpu_seconds(LoadPlugin, plugin, False, globals())]}
"""
STEPS = """
import numpy as np, hfm_vtk
from hfm_vtk.model.outputs import WRITTEN
from hfm_vtk.meshes.sampling import points_of

model, count = hfm_vtk.load(given[0]), int(given[1])
low, sides = model.region.bounds[:, 0], np.ptp(model.region.bounds, axis=1)

def grid(dimension):
    source = HFMModelReader(FileName=given[0], Fields=["valid"])
    spans = np.sort(sides)[-dimension:] / sides.max()
    source.Resolution = int(np.ceil((count / spans.prod()) ** (1 / dimension)))
    return source

meshes = {"image": grid(model.dimension), "unstructured": Tetrahedralize(Input=grid(model.dimension))}
if model.dimension == 3:
    centre, across = list(low + sides / 2), int(count**0.5) + 2
    meshes["surface"] = Sphere(Center=centre, Radius=sides.min() / 3, ThetaResolution=across, PhiResolution=across)
for name, source in meshes.items():
    mesh, static = servermanager.Fetch(source), TrivialProducer()
    static.GetClientSideObject().SetOutput(mesh)
    flow, points = HFMFlow(Input=static, ModelFile=given[0]), points_of(mesh)
    step, predict = [], []
    for when in np.linspace(*model.region.time_span, 9)[1:].tolist():
        step.append(cpu_seconds(flow.UpdatePipeline, when))
        predict.append(cpu_seconds(model.predict, points, when, WRITTEN))
    valid = model.region.contains(points, when).mean()
    results[f"{name}, {len(points):,} points, {valid:.0%} valid: step"] = step
    results[f"{name}: step over predict"] = [a / b for a, b in zip(step, predict)]
"""


def in_pvpython(script: str, *arguments: object) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "script.py")
        file.write_text(f"{script}\nprint(json.dumps(results))\n")
        command = ["pvpython", "--dr", file, plugin_path(), *map(str, arguments)]
        environment = {**os.environ, "OMPI_MCA_ess_singleton_isolated": "1"}
        return json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    models = parser.parse_args().models
    loads = [in_pvpython(START)["loading the plugin"][0] for _ in range(3)]
    print(f"Medians of CPU seconds.\nLoading the plugin: {statistics.median(loads):.3f}")
    for model in models:
        print(model.name)
        for name, values in list(in_pvpython(START + STEPS, model, POINTS).items())[1:]:
            print(f"  {name} {statistics.median(values):.3f}")


if __name__ == "__main__":
    main()
