"""What HFM Fit hands to the trainer for a wall that moves, in a real pvpython. Nothing is trained."""

import numpy as np
import pytest
import pyvista as pv
from real_paraview import run_in_paraview

import hfm_vtk
from hfm_vtk.files.writing import write_series
from hfm_vtk.frontends.paraview.install import plugin_path

TIMES, SPEED = np.arange(4) / 4, 2.0
SCRIPT = """
import shutil
LoadPlugin(given["plugin"], ns=globals())
from hfm_vtk.core.errors import FitError
from hfm_vtk.frontends.paraview.background.program import Program

def hand_over(name, dye, wall, **settings):
    def start(program, arguments, options):
        shutil.copy(arguments[1], name + ".npz")
        raise FitError("not trained")
    Program.start = start
    HFMFit(Input=dye, Wall=wall, **settings).UpdatePipeline(0.5)

dye, wall = PVDReader(FileName="dye.pvd"), PVDReader(FileName="wall.pvd")
numbered_dye = XMLImageDataReader(FileName=[f"numbered_{step}.vti" for step in range(4)])
numbered_wall = XMLPolyDataReader(FileName=[f"numbered_{step}.vtp" for step in range(4)])
hand_over("stored times", dye, wall)
hand_over("slip", dye, wall, Slip=1)
hand_over("both numbered", numbered_dye, numbered_wall, TimeStep=0.25)
hand_over("dye numbered", numbered_dye, wall, TimeStep=0.25)
"""


def dye_at(step):
    image = pv.ImageData(dimensions=(12, 12, 1))
    image["dye"] = np.sin(image.points[:, 0] - TIMES[step]) * np.cos(image.points[:, 1])
    return image


def wall_at(step):
    return pv.Polygon(center=(4 + SPEED * TIMES[step], 5, 0), radius=2, n_sides=8, fill=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moving_wall")
    write_series(folder / "dye.pvd", TIMES, dye_at)
    write_series(folder / "wall.pvd", TIMES, wall_at)
    for step in range(len(TIMES)):
        dye_at(step).save(folder / f"numbered_{step}.vti")
        wall_at(step).save(folder / f"numbered_{step}.vtp")
    run_in_paraview(folder, SCRIPT, plugin=plugin_path())
    return folder


@pytest.mark.parametrize("case", ["stored times", "slip", "both numbered", "dye numbered"])
def test_the_trainer_gets_what_python_reads(folder, case):
    kind = "slip_wall" if case == "slip" else "wall"
    (expected,) = hfm_vtk.read(folder / "dye.pvd", **{kind: folder / "wall.pvd"}).known
    (handed,) = hfm_vtk.read(folder / f"{case}.npz").known
    assert np.allclose(handed.velocity, (SPEED, 0, 0), atol=1e-4)
    for own, other in zip(handed, expected, strict=True):
        assert own is None if other is None else np.allclose(own, other, atol=1e-5)
