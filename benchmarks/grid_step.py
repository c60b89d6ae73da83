"""What a step of the fit on a grid costs, where the time goes, and how near the machine's limit it is."""

from __future__ import annotations

import argparse
import contextlib
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from runs import core_count
from step import Measured, ProductCount, durations, peak_rate
from torch.profiler import profile

import hfm_vtk
from hfm_vtk.training.grid import rounds
from hfm_vtk.training.grid.objective import Objective
from hfm_vtk.training.optimisers.lbfgs import MEMORY, descend


def measure(objective: Objective, peaks: dict[int, float]) -> None:
    steps, count = descend(objective, objective.position), ProductCount()
    for _ in range(MEMORY):
        next(steps)
    with count:
        next(steps)
    print(f"{len(objective.position):,} unknowns, {count.operations / 1e6:.0f} MFLOP a step in matrix products")
    for threads, peak in peaks.items():
        torch.set_num_threads(threads)
        taken = statistics.median(durations(lambda: next(steps), 2))
        rate = count.operations / taken
        print(f"{threads} core(s): {1e3 * taken:.1f} ms a step, {rate / peak:.0%} of {peak / 1e9:.0f} GFLOP/s")
    with profile() as timed:
        durations(lambda: next(steps), 1)
    table = sorted(timed.key_averages(), key=lambda row: -row.self_cpu_time_total)
    for row in table[:8]:
        print(f"{row.self_cpu_time_total / sum(other.self_cpu_time_total for other in table):6.0%} {row.key}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path)
    parser.add_argument("--fluid", type=float, default=0.046, help="viscosity and diffusivity, in pixels and frames")
    parser.add_argument("--unknowns", type=int, default=150_000, help="the first round with so many is measured")
    options = parser.parse_args()
    peaks = {threads: peak_rate(threads) for threads in sorted({1, core_count()})}

    def intercept(objective: Any, position: torch.Tensor) -> Iterator[None]:
        if len(position) < options.unknowns:
            return descend(objective, position)
        measure(objective, peaks)
        raise Measured

    with patch.object(rounds, "descend", intercept), contextlib.suppress(Measured):
        hfm_vtk.fit(
            hfm_vtk.read(options.frames, pixel_size=1, dt=1), *[options.fluid] * 2, device="cpu", progress=False
        )


if __name__ == "__main__":
    main()
