"""Running scripts in a real pvpython."""

import json
import os
import shutil
import subprocess

import pytest

# `report(key, source, time)` records what a source gives; `run_in_paraview` returns the records.
PRELUDE = """
import inspect; inspect.getargspec = inspect.getfullargspec
import json, sys
from paraview.simple import *
from vtkmodules.util.numpy_support import vtk_to_numpy

given, reports = json.loads(sys.argv[1]), {}

def blocks(data):
    if data.IsA("vtkDataSet"):
        yield data
        return
    position = data.NewIterator()
    position.InitTraversal()
    while not position.IsDoneWithTraversal():
        yield position.GetCurrentDataObject()
        position.GoToNextItem()

def describe(block):
    arrays = block.GetPointData()
    return {
        "points": [block.GetPoint(k) for k in range(block.GetNumberOfPoints())],
        "cells": block.GetNumberOfCells(),
        "vectors": arrays.GetVectors() and arrays.GetVectors().GetName(),
        "arrays": {
            arrays.GetArrayName(k): vtk_to_numpy(arrays.GetArray(k)).tolist() for k in range(arrays.GetNumberOfArrays())
        },
    }

def report(key, source, time=None):
    source.UpdatePipeline(time)
    source.UpdatePipelineInformation()
    data = source.GetClientSideObject().GetOutputDataObject(0)
    times = source.GetProperty("TimestepValues")
    reports[key] = {
        "class": data.GetClassName(),
        "times": list(times) if times is not None else [],
        "blocks": [describe(block) for block in blocks(data)],
    }
"""


def run_in_paraview(folder, script, **given):
    """The script's reports and all that ParaView printed. The keywords reach the script as `given`."""
    pvpython = shutil.which("pvpython")
    if pvpython is None:
        reason = "ParaView's pvpython is not on the PATH"
        if os.environ.get("HFM_VTK_REQUIRE_PARAVIEW") == "1":
            pytest.fail(f"{reason}, and HFM_VTK_REQUIRE_PARAVIEW=1")
        pytest.skip(reason)
    (folder / "script.py").write_text(f"{PRELUDE}\n{script}\njson.dump(reports, open('reports.json', 'w'))\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PV_"))}
    finished = subprocess.run(
        [pvpython, "--dr", "script.py", json.dumps(given, default=str)],
        cwd=folder,
        env={**environment, "OMPI_MCA_ess_singleton_isolated": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=300,
    )
    assert finished.returncode == 0, finished.stdout
    return json.loads((folder / "reports.json").read_text()), finished.stdout
