"""Running scripts in a real pvpython."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
import small_fits

# `report(key, source, time)` records what a source gives; `run_in_paraview` returns the records.
# `section(name)` marks the printed text for `sections`.
PRELUDE = """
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

def section(name):
    print(f"\\nSECTION {name}", file=sys.stderr, flush=True)

def report(key, source, time=None):
    source.UpdatePipeline(time)
    source.UpdatePipelineInformation()
    data = source.GetClientSideObject().GetOutputDataObject(0)
    parts = blocks(data)
    if (ranks := servermanager.ActiveConnection.GetNumberOfDataPartitions()) > 1:
        merged = MergeBlocks(Input=ForceTime(Input=source, ForcedTime=time))
        parts = [servermanager.Fetch(merged, rank) for rank in range(ranks)]
    times = source.GetProperty("TimestepValues")
    reports[key] = {
        "class": data.GetClassName(),
        "times": list(times) if times is not None else [],
        "blocks": [describe(block) for block in parts],
    }
"""


def program(name):
    """The path of a program that the ParaView tests need."""
    if (path := shutil.which(name)) is None:
        reason = f"{name} is not on the PATH"
        if os.environ.get("HFM_VTK_REQUIRE_PARAVIEW") == "1":
            pytest.fail(f"{reason}, and HFM_VTK_REQUIRE_PARAVIEW=1")
        pytest.skip(reason)
    return path


def small_python(folder):
    """A program that is this Python, with the tests' small networks."""
    path = folder / "small-python"
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-X", "utf8", small_fits.__file__])} "$@"\n')
    path.chmod(0o755)
    return str(path)


def environment(folder):
    """In it ParaView trains with this Python, and keeps its cache and scratch files in the folder."""
    (folder / "scratch").mkdir(exist_ok=True)
    # ParaView 5.11 needs this name on every rank, and only the first runs the script.
    (folder / "scratch" / "sitecustomize.py").write_text("import inspect; inspect.getargspec = inspect.getfullargspec")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PV_"))},
        "PYTHONPATH": str(folder / "scratch"),
        "HFM_VTK_PYTHON": small_python(folder),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "TMPDIR": str(folder / "scratch"),
        "OMPI_MCA_ess_singleton_isolated": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_btl": "self,vader",
    }


def run_in_paraview(folder, script, ranks=1, **given):
    """The script's reports and all that ParaView printed. The keywords reach the script as `given`."""
    command = [program("pvpython")] if ranks == 1 else [program("mpiexec"), "-n", str(ranks), program("pvbatch")]
    (folder / "script.py").write_text(f"{PRELUDE}\n{script}\njson.dump(reports, open('reports.json', 'w'))\n")
    finished = subprocess.run(
        [*command, "--dr", "script.py", json.dumps(given, default=str)],
        cwd=folder,
        env=environment(folder),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=600,
    )
    assert finished.returncode == 0, finished.stdout
    return json.loads((folder / "reports.json").read_text()), finished.stdout


def sections(printed):
    return dict(part.split("\n", 1) for part in printed.split("SECTION ")[1:])
