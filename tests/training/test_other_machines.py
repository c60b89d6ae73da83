"""Fits on machines and in programs that are unlike the tests' own, with stand-ins for a GPU."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots

import hfm_vtk
from hfm_vtk.core.errors import FileInUse
from hfm_vtk.training import train
from hfm_vtk.training.networks import fit as network_fit
from hfm_vtk.training.runtime import availability
from hfm_vtk.training.runtime.checkpoint import journal_of, read_checkpoint
from hfm_vtk.training.tuning import networks as tuning


def fit(**options):
    return hfm_vtk.fit(
        exact_snapshots(2), VISCOSITY, DIFFUSIVITY, **{"steps": 3, "progress": False, "anyway": True, **options}
    )


@pytest.fixture
def listed_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a PyTorch that really fails on CUDA")
@pytest.mark.usefixtures("listed_gpu")
def test_a_gpu_that_cannot_be_used_gives_way_unless_it_was_asked_for():
    said = []
    assert availability.choose_place(None, said.append) == torch.device("cpu")
    assert "runs on the CPU" in said[0]
    with pytest.raises(hfm_vtk.InputError, match="cannot use the GPU"):
        fit(device="cuda")


@pytest.mark.usefixtures("listed_gpu")
def test_two_ranks_on_one_gpu_are_told_how_many_to_start(monkeypatch):
    monkeypatch.setattr(availability, "launched", lambda: True)
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(hfm_vtk.InputError, match="--nproc-per-node 1"):
        availability.choose_place(None, print)


def test_a_gpu_that_runs_out_of_memory_gives_way_unless_it_was_asked_for(monkeypatch):
    train_on = train._train_on

    def full(place, *others):
        if place.type == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")
        return train_on(place, *others)

    monkeypatch.setattr(train, "choose_place", lambda *_: torch.device("cuda"))
    monkeypatch.setattr(train, "_train_on", full)
    assert "ran out of memory" in fit().summary()
    with pytest.raises(hfm_vtk.FitError, match="--device cpu"):
        fit(device="cuda")


def test_the_users_defaults_change_nothing_and_come_back():
    usual = fit(device="cpu")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"), torch.inference_mode():
            np.testing.assert_equal(fit(device="cpu").windows[0].networks, usual.windows[0].networks)
            assert (torch.ones(1).dtype, torch.ones(1).is_meta) == (torch.float64, True)
    finally:
        torch.set_default_dtype(torch.float32)


class Enough(Exception):
    """Ends a fit that has shown what a test wanted."""


@pytest.mark.parametrize(("seconds", "left"), [(None, range(50, 61)), (600, range(440, 461))])
def test_only_seconds_that_were_given_include_the_reading(monkeypatch, seconds, left):
    clock, fill_pools, stalls = time.monotonic, network_fit.fill_pools, []

    def stalling(*arguments):
        stalls.append(70)
        return fill_pools(*arguments)

    def report(_, status):
        raise Enough(status.seconds_left)

    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(stalls))
    monkeypatch.setattr(network_fit, "fill_pools", stalling)
    monkeypatch.setattr(network_fit, "default_seconds", lambda *_: 60)
    monkeypatch.setattr("hfm_vtk.frontends.progress.ProgressDisplay.show", report)
    with pytest.raises(Enough) as ended:
        fit(steps=None, seconds=seconds, device="cpu", started=clock() - 70)
    assert round(ended.value.args[0]) in left


def test_a_checkpoint_goes_on_at_its_own_sizes_and_one_in_use_ends_nothing(monkeypatch, tmp_path, model_2d):
    path, write, written = tmp_path / "flow.checkpoint", network_fit.write_checkpoint, []

    def once(*arguments):
        if written:
            raise FileInUse
        written.append(arguments[-1])
        write(*arguments)

    monkeypatch.setattr(network_fit, "write_checkpoint", once)
    first = fit(checkpoint=path, checkpoint_every=1e-9, device="cpu")
    monkeypatch.setattr(tuning, "WIDTH", 2 * tuning.WIDTH)
    monkeypatch.setattr(tuning, "RATE", tuning.RATE / 2)
    resumed = fit(checkpoint=path, resume=True, device="cpu")
    np.testing.assert_equal(resumed.windows[0].networks["flow"], first.windows[0].networks["flow"])
    with pytest.raises(hfm_vtk.InputError, match="another --start"):
        journal_of(read_checkpoint(path, first.record), [own._replace(start=model_2d.windows[0]) for own in written[0]])


RENDER_FIT_AND_FORK = """
import multiprocessing, sys
import numpy as np, pyvista
plotter = pyvista.Plotter(off_screen=True, window_size=(32, 32))
plotter.add_mesh(pyvista.Cube())
plotter.screenshot()

import exact_flows, hfm_vtk, small_fits, stirred_dye, torch
small_fits.use(small_fits.SMALL)
frames = stirred_dye.Eddies().snapshots(stirred_dye.grid(48, 48), np.arange(2.0))

def fit():
    hfm_vtk.fit(exact_flows.exact_snapshots(2), 0.01, 0.01, steps=3, device="cpu", progress=False)
    assert "tiles" in stirred_dye.fit(frames, steps=20, device="cpu").record

fit()
assert not {"triton", "torch._dynamo"} & set(sys.modules)
if not torch.cuda.is_available():
    torch.set_num_threads(2)
    torch.ones(10**6).sum()  # starts the threads that a fork leaves behind
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(fit).get(60)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_program_may_render_then_fit_then_fit_in_a_forked_worker():
    """Once VTK has rendered off screen, importing Triton crashes the process."""
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    environment = {**os.environ, "PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
    run = subprocess.run([sys.executable, "-c", RENDER_FIT_AND_FORK], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
