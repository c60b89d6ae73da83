"""Steps a second of one fit: on one thread, on all cores, and shared by two CPU ranks on loopback. Linux only.

The budget and the data set the sizes of the networks and of the whole batch, so a step is the same work in all three.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from large import drifting_frames, fit_arguments, steps_a_second, write_hdf5
from runs import core_count, last_words, thread_limits

import hfm_vtk

TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"]


def measure(launcher: list[str], threads: int, source: list[str], path: Path, seconds: float) -> str:
    command = [sys.executable, *launcher, "-m", "hfm_vtk", *fit_arguments(source, path, seconds), "--device=cpu"]
    environment = {**os.environ, **thread_limits(threads), "GLOO_SOCKET_IFNAME": "lo"}
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    if process.returncode:
        return f"failed: {last_words(process)}"
    return f"{steps_a_second(hfm_vtk.load(path)):.1f} steps a second"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=41)
    parser.add_argument("--size", type=int, default=128, help="pixels along a frame's side")
    parser.add_argument("--seconds", type=float, default=15, help="each fit's budget")
    options, cores = parser.parse_args(), core_count()
    ways = [("one process", [], 1), ("one process", [], cores), ("two ranks", TORCHRUN, max(cores // 2, 1))]
    with tempfile.TemporaryDirectory() as scratch:
        source = write_hdf5(Path(scratch), drifting_frames(options.frames, options.size))
        for number, (name, launcher, threads) in enumerate(ways):
            result = measure(launcher, threads, source, Path(scratch, f"{number}.hfm"), options.seconds)
            print(f"{name}, {threads} thread(s) a process: {result}", flush=True)


if __name__ == "__main__":
    main()
