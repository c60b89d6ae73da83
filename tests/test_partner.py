"""The second process changes how fast a fit runs, and nothing else."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots

import hfm_vtk
from hfm_vtk.training.backend import Device
from hfm_vtk.training.partner import Partner
from hfm_vtk.training.trainer import Trainer


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.fixture
def partners(monkeypatch, threads):
    """Those that fits start, each ready before the first step."""
    enter, started = Partner.__enter__, []

    def wait(partner):
        enter(partner)
        if partner._process:
            assert partner._ready.wait(60)
            started.append(partner._process)
        return partner

    monkeypatch.setattr(Partner, "__enter__", wait)
    threads(2)
    return started


def fit():
    return hfm_vtk.fit(exact_snapshots(2), VISCOSITY, DIFFUSIVITY, steps=250, device="cpu", progress=False)


def test_two_processes_give_the_very_model_of_one(partners, threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "signal.py").write_text("raise SystemExit('a script of the user was run')")
    shared = fit()
    threads(1)
    alone = fit()
    [process] = partners
    assert process.poll() is not None
    np.testing.assert_equal(shared.windows[0].networks, alone.windows[0].networks)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_job_scripts_thread_counts_do_not_make_the_processes_fight_for_cores(monkeypatch, threads):
    monkeypatch.setenv("MKL_NUM_THREADS", "2")
    threads(2)
    with Device("cpu") as device, Partner(device) as partner:
        assert partner._ready.wait(60)
        variables = Path(f"/proc/{partner._process.pid}/environ").read_bytes().split(b"\0")
    assert {b"OMP_NUM_THREADS=1", b"MKL_NUM_THREADS=1"} <= set(variables)


def test_the_death_of_the_second_process_is_explained(partners, monkeypatch):
    run_round = Trainer.run_round

    def killing(trainer, share, taken, steps):
        if taken == 30:
            partners[0].kill()
        run_round(trainer, share, taken, steps)

    monkeypatch.setattr(Trainer, "run_round", killing)
    with pytest.raises(hfm_vtk.FitError, match="--resume"):
        fit()
