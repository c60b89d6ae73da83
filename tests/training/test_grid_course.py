"""A fit on a grid goes through the commands, stops, goes on and is shared like any other."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import pyvista as pv
import tifffile
from cli_runs import Shell
from stirred_dye import VISCOSITY, Eddies, distance, fit, grid, in_space

import hfm_vtk
from hfm_vtk.training.grid import fit as grid_fit

FLOW, TIMES = Eddies(), np.arange(4.0)
INNER = grid(60, 50)[::7] + 10
OPTIONS = f"--pixel-size 1 --dt 1 --viscosity {VISCOSITY} --diffusivity 0 --device cpu"


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd):
    return Shell(tmp_path, monkeypatch, capfd)


def test_frames_become_a_flow_in_one_command(shell):
    tifffile.imwrite("frames.tif", FLOW.frames((80, 72), TIMES), photometric="minisblack")
    shell.output_of(f"convert frames.tif -o flow.pvd {OPTIONS} --seconds 60")
    reader = pv.get_reader("flow.pvd")
    reader.set_active_time_value(2)
    [mesh] = reader.read()
    assert distance(mesh["velocity"][:, :2], FLOW.velocity(mesh.points[:, :2], 2)) < 0.08
    assert np.isfinite(mesh["pressure"] + mesh["velocity_uncertainty"]).all()
    assert "along the flow's paths" in shell.output_of("info flow.hfm")
    shell.output_of("report flow.hfm -o report.png")
    assert Path("report.png").stat().st_size > 10_000


def test_a_stopped_fit_resumes_to_the_very_same_model(tmp_path, monkeypatch):
    snapshots, options = FLOW.snapshots(grid(80, 72), TIMES), {"steps": 200, "checkpoint": tmp_path / "checkpoint"}
    unbroken, run_round = fit(snapshots, steps=200), grid_fit.run_round

    def interrupted(clip, tile, standing, *others):
        if standing.rounds == 4:
            signal.raise_signal(signal.SIGINT)
        return run_round(clip, tile, standing, *others)

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="unfinished"):
        patch.setattr(grid_fit, "run_round", interrupted)
        fit(snapshots, **options)
    early = hfm_vtk.load(options["checkpoint"], anyway=True)
    assert 0 < early.describe()["done"] < 1
    assert FLOW.errors(unbroken, INNER, 1.5)[0] < FLOW.errors(early, INNER, 1.5)[0] < 0.7
    with pytest.raises(hfm_vtk.InputError, match="--viscosity"):
        fit(snapshots, 1, resume=True, **options)
    resumed = fit(snapshots, resume=True, **options)
    np.testing.assert_equal(resumed.predict(in_space(INNER), 1.5), unbroken.predict(in_space(INNER), 1.5))


def test_a_short_fit_can_be_taken_further():
    snapshots = FLOW.snapshots(grid(80, 72), TIMES)
    short = fit(snapshots, steps=30)
    before, after = (FLOW.errors(model, INNER, 1.5)[0] for model in (short, fit(snapshots, start=short)))
    assert after < min(0.7 * before, 0.02)


def test_two_ranks_share_the_tiles(shell, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    tifffile.imwrite("frames.tif", FLOW.frames((600, 56), TIMES[:2]), photometric="minisblack")
    line = f"fit frames.tif {OPTIONS} --steps 150 --anyway -o"
    shell.output_of(f"{line} alone.hfm")
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    subprocess.run(
        [*launcher, "-m", "hfm_vtk", *line.split(), "shared.hfm"], check=True, capture_output=True, timeout=200
    )
    alone, shared = hfm_vtk.load("alone.hfm", anyway=True), hfm_vtk.load("shared.hfm", anyway=True)
    assert (shared.describe()["processes"], shared.describe()["tiles"]) == (2, 3)
    points = in_space(grid(58, 4) * 10 + 10)
    assert distance(shared.predict(points, 0.5)["velocity"], alone.predict(points, 0.5)["velocity"]) < 0.01
