"""The second process changes how fast a fit runs, and nothing else."""

import numpy as np
import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots

import hfm_vtk
from hfm_vtk.training.networks.trainer import Trainer
from hfm_vtk.training.runtime.process import SecondProcess


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.fixture
def workers(monkeypatch, threads):
    """Those that fits start, each ready before the first step."""
    enter, started = SecondProcess.__enter__, []

    def wait(worker):
        enter(worker)
        assert worker.ready.wait(60)
        started.append(worker._process)
        return worker

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(SecondProcess, "__enter__", wait)
    threads(2)
    return started


def fit():
    return hfm_vtk.fit(exact_snapshots(2), VISCOSITY, DIFFUSIVITY, steps=100, device="cpu", progress=False, anyway=True)


def test_two_processes_give_the_very_model_of_one(workers, threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "signal.py").write_text("raise SystemExit('a script of the user was run')")
    shared = fit()
    threads(1)
    alone = fit()
    assert None not in [process.poll() for process in workers]
    np.testing.assert_equal(shared.windows[0].networks, alone.windows[0].networks)


def test_the_death_of_the_second_process_is_explained(workers, monkeypatch):
    run_round = Trainer.run_round

    def killing(trainer, share, taken, steps):
        if taken == 30:
            workers[0].kill()
        run_round(trainer, share, taken, steps)

    monkeypatch.setattr(Trainer, "run_round", killing)
    with pytest.raises(hfm_vtk.FitError, match="--resume"):
        fit()
