"""What a training step costs on one core and on all, where the time goes, and how near the machine's limit it is."""

from __future__ import annotations

import argparse
import contextlib
import cProfile
import multiprocessing
import os
import pstats
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from runs import core_count, thread_limits
from torch.utils._python_dispatch import TorchDispatchMode

import hfm_vtk
from hfm_vtk.synthetic.spectral import solve_flow
from hfm_vtk.training.networks.trainer import Trainer
from hfm_vtk.training.runtime.device import CpuBackend

# Where the left factor stands among each product's arguments.
LEFT_FACTOR = {"mm": 0, "bmm": 0, "addmm": 1, "addmm_": 1, "baddbmm": 1, "baddbmm_": 1}


class ProductCount(TorchDispatchMode):
    """The floating-point operations in PyTorch's matrix products, on this thread."""

    operations = 0

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        if (left := LEFT_FACTOR.get(function.overloadpacket.__name__)) is not None:
            self.operations += 2 * result.numel() * args[left].shape[-1]
        elif function.overloadpacket.__name__ == "convolution":
            self.operations += 2 * result.numel() * args[1][0].numel()
        elif function.overloadpacket.__name__ == "convolution_backward":
            self.operations += 2 * args[0].numel() * args[2][0].numel()
        return result


class Measured(Exception):
    """Ends a fit early."""


def durations(work: Callable[[], Any], seconds: float) -> list[float]:
    work()
    marks = [time.perf_counter()]
    while marks[-1] - marks[0] < seconds:
        work()
        marks.append(time.perf_counter())
    return np.diff(marks).tolist()


def best_product_rate() -> float:
    """Operations a second in a large float32 product, at the best try of NumPy, PyTorch or the trainer's kernel."""
    left, right = torch.rand(2, 1024, 1024)
    products = [partial(multiply, left.numpy(), right.numpy().T) for multiply in (np.matmul, CpuBackend().matmul)]
    products.append(partial(torch.mm, left, right.T))
    return 2 * len(left) ** 3 / min(min(durations(product, 0.5)) for product in products)


def peak_rate(threads: int) -> float:
    """In a new process, since NumPy takes its number of threads once, from the environment."""
    with patch.dict(os.environ, thread_limits(threads)), multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(best_product_rate)


def with_a_round(fit: Callable[[], Any], measure: Callable[[Callable[[], None], Any], None]) -> None:
    """Start a real fit, hand `measure` its first full round of steps and its size, and stop the fit."""
    run_round = Trainer.run_round

    def intercept(trainer: Trainer, rate: float, taken: int, steps: int) -> None:
        if steps < trainer.size.round:
            return run_round(trainer, rate, taken, steps)
        measure(partial(run_round, trainer, rate, taken, steps), trainer.size)
        raise Measured

    with patch.object(Trainer, "run_round", intercept), contextlib.suppress(Measured):
        fit()


def print_profile(one_round: Callable[[], None], steps: int) -> None:
    with cProfile.Profile() as profile:
        rounds = 1 + len(durations(one_round, 1))
    table = pstats.Stats(profile).stats
    total = sum(row[2] for row in table.values())
    print("  ms a step  share  calls a step  (own time, on one core)")
    for (file, _, name), (calls, _, own, *_) in sorted(table.items(), key=lambda item: -item[1][2])[:14]:
        place = "" if file == "~" else "/".join(Path(file).parts[-2:])
        print(f"{1e3 * own / rounds / steps:11.3f} {own / total:6.0%} {calls / rounds / steps:13.1f}  {name} {place}")


def report(dimension: int, budget: float, peaks: dict[int, float], seconds: float) -> None:
    flow = solve_flow(dimension, size=48 if dimension == 2 else 16, wavenumber=1, snapshots=11)
    snapshots = hfm_vtk.Snapshots.from_arrays(flow.times, flow.points, flow.concentration)
    fluid = flow.viscosity, flow.diffusivity
    count = ProductCount()

    def measure(threads: int, one_round: Callable[[], None], size: Any) -> None:
        if threads == 1:
            with count:
                one_round()
            print(f"\n{dimension}D, --seconds {budget:g}: {size}")
            print(f"{count.operations / size.round / 1e6:.0f} MFLOP a step in matrix products")
            print_profile(one_round, size.round)
        else:
            durations(one_round, 4)  # while the second process starts
        taken = statistics.median(durations(one_round, seconds))
        rate = count.operations / taken
        print(
            f"{threads} core(s): {1e3 * taken / size.round:.2f} ms a step, {rate / 1e9:.1f} GFLOP/s, "
            f"{rate / peaks[threads]:.0%} of the peak"
        )

    for threads in peaks:
        torch.set_num_threads(threads)
        fit = partial(hfm_vtk.fit, snapshots, *fluid, seconds=budget, device="cpu", progress=False)
        with_a_round(fit, partial(measure, threads))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", nargs="+", type=int, choices=[2, 3], default=[2, 3])
    parser.add_argument("--budgets", nargs="+", type=float, default=[300], help="the --seconds that size the fit")
    parser.add_argument("--seconds", type=float, default=4, help="for each timing")
    options = parser.parse_args()
    peaks = {threads: peak_rate(threads) for threads in sorted({1, core_count()})}
    for threads, peak in peaks.items():
        print(f"Peak of matrix products on {threads} core(s): {peak / 1e9:.0f} GFLOP/s")
    for dimension in options.dimensions:
        for budget in options.budgets:
            report(dimension, budget, peaks, options.seconds)


if __name__ == "__main__":
    main()
