"""A fit that is stopped, killed or shared between processes loses nothing."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import small_fits
from cli_runs import FLUID, Shell, save_dye

import hfm_vtk

FIT = f"fit dye.npz -o flow.hfm {FLUID} --device cpu --checkpoint-every 0.2 --anyway"
STEPS, ENDLESS = "--steps 200", "--steps 1000000"
CHECKPOINT = Path("flow.hfm.checkpoint")
POINT = [[0.4, 0.6, 0]]
PROGRAM = [small_fits.__file__, "-m", "hfm_vtk"]


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    save_dye()
    shell.output_of("pack dye.pvd -o dye.npz")
    return shell


@contextmanager
def running(line, launcher=()):
    """A fit in a process of its own, once it has written a checkpoint."""
    command = [sys.executable, *launcher, *PROGRAM, *line.split()]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        while not CHECKPOINT.exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        yield process
    finally:
        process.terminate()
        process.communicate()


def fields(path="flow.hfm"):
    return hfm_vtk.load(path).predict(POINT, 2.1, anyway=True)


def test_a_killed_fit_resumes_to_the_very_same_model(shell):
    shell.output_of(f"{FIT} {STEPS}")
    unbroken = fields()
    Path("flow.hfm").unlink()
    with running(f"{FIT} {STEPS}") as process:
        process.kill()
    assert 0 < hfm_vtk.load(CHECKPOINT).describe()["done"] < 1
    assert "afresh" not in shell.run(f"{FIT} {STEPS} --resume")[2]
    np.testing.assert_equal(fields(), unbroken)
    assert not CHECKPOINT.exists()


def stop_a_fit(number):
    with running(f"{FIT} {ENDLESS}") as process:
        process.send_signal(number)
        assert process.wait() == 130
        printed = process.stderr.read()
    assert "--resume" in printed.splitlines()[-1]
    assert "Traceback" not in printed


def test_a_stopped_fit_leaves_a_usable_model_that_says_so(shell):
    stop_a_fit(signal.SIGTERM)
    assert all(np.isfinite(values).all() for values in fields().values())
    assert "unfinished" in shell.output_of("info flow.hfm")

    assert "--steps 1000000" in shell.refusal_of(f"{FIT} {STEPS} --resume")
    assert "--viscosity 0.01" in shell.refusal_of(f"{FIT} {ENDLESS} --resume --viscosity 0.02")
    save_dye("other", (2.0, 2.1, 2.21))
    assert "other data" in shell.refusal_of(f"{FIT} {ENDLESS} --resume".replace("dye.npz", "other.pvd"))


def test_resuming_a_finished_fit_keeps_it_and_one_never_begun_starts(shell):
    assert "afresh" in shell.run(f"{FIT} --steps 20 --resume")[2]
    saved = fields()
    assert "finished already" in shell.run(f"{FIT} --steps 20 --resume")[2]
    assert "--start" in shell.refusal_of(f"{FIT} --steps 30 --resume")
    stop_a_fit(signal.SIGINT)
    np.testing.assert_equal(fields(), saved)


def test_forgetting_to_resume_loses_nothing_and_a_finished_fit_tidies_up(shell):
    shutil.copy(Path(__file__).parents[1] / "stored" / "format3.hfm.checkpoint", CHECKPOINT)
    begun, earlier = CHECKPOINT.read_bytes(), Path("flow.hfm.checkpoint.earlier")
    with running(f"{FIT} {ENDLESS}") as process:
        assert earlier.name in process.stderr.readline()
    assert earlier.read_bytes() == begun
    Path(".flow.hfm.123.part.checkpoint").write_bytes(begun[:100])
    shell.output_of(f"{FIT} --steps 20")
    assert [path.name for path in Path().glob("*flow*")] == ["flow.hfm"]


def test_a_finished_model_can_be_trained_further(shell):
    shell.output_of(f"{FIT} --steps 200")
    shell.output_of(f"fit dye.npz -o further.hfm {FLUID} --steps 200 --start flow.hfm --anyway")
    before, after = (hfm_vtk.load(path).describe()["residuals"]["transport"] for path in ("flow.hfm", "further.hfm"))
    assert after < 0.8 * before
    assert "overwrite" in shell.refusal_of(f"{FIT} {ENDLESS} --start flow.hfm")
    save_dye("later", (5.0, 5.1, 5.2))
    assert "another region or time" in shell.refusal_of(f"fit later.pvd -o b.hfm {FLUID} {ENDLESS} --start flow.hfm")


def test_a_full_disk_leaves_the_earlier_model_whole(shell):
    resource = pytest.importorskip("resource")
    shell.output_of(f"{FIT} --steps 20")
    run = subprocess.run(
        [sys.executable, *PROGRAM, *f"{FIT} --steps 30".split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "free space" in run.stderr.splitlines()[-1]
    assert hfm_vtk.load("flow.hfm").describe()["steps"] == 20
    assert not list(Path().glob(".*"))


TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks through /proc")
def test_two_ranks_write_one_model_and_outlive_the_death_of_one(shell, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    with running(f"{FIT} {STEPS}", TORCHRUN) as process:
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        assert len(ranks) == 2
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert process.wait(120) != 0
    assert not any(Path(f"/proc/{rank}").exists() for rank in ranks)

    command = [sys.executable, *TORCHRUN, *PROGRAM, *f"{FIT} {STEPS} --resume".split()]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("Wrote flow.hfm") == 1
    assert "afresh" not in run.stderr
    shared = hfm_vtk.load("flow.hfm").describe()
    assert (shared["processes"], shared["steps"], shared["finished"]) == (2, 200, True)
    np.testing.assert_allclose(fields()["velocity"], [[1, 0, 0]], atol=0.15)
