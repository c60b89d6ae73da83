"""Time and peak memory for velocity and pressure at a million points, and the time of `hfm-vtk --help`.

Each try is a fresh process. The cost follows the model's size and region, so give models from real fits.
"""

from __future__ import annotations

import argparse
import multiprocessing
import re
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from cases import PRODUCT_COMMAND

import hfm_vtk


def query(path: Path, points: np.ndarray, when: float) -> dict[str, float]:
    started = time.perf_counter()
    model = hfm_vtk.load(path)
    model = model.anyway(bool(model.verdict.failure))  # One that passes is timed with its checks.
    wall, cpu = time.perf_counter(), time.process_time()
    fields = model.predict(points, when, ["velocity", "pressure"])
    return {
        "load (s)": wall - started,
        "query (s)": time.perf_counter() - wall,
        "query (CPU s)": time.process_time() - cpu,
        "process peak (MB)": peak_megabytes(),
        "answered (%)": 100 * float(np.isfinite(fields["pressure"]).mean()),
    }


def query_afresh(path: Path, count: int, tries: int) -> list[dict[str, float]]:
    """All the points are inside the region, since those outside cost almost nothing."""
    model = hfm_vtk.load(path)
    when = float(model.times[len(model.times) // 2])
    points, _ = model.region.draw(count, np.random.default_rng(0), (when, when))
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        return pool.starmap(query, [(path, points, when)] * tries, chunksize=1)


def peak_megabytes() -> float:
    """Linux only. getrusage would also count the parent's peak."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([*PRODUCT_COMMAND, "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", metavar="MODEL", help="such as accuracy.py --keep leaves")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--tries", type=int, default=3, help="the figures are their medians")
    options = parser.parse_args()
    print(f"--help: {statistics.median(help_seconds() for _ in range(options.tries)):.2f} s")
    for path in options.models:
        tries = query_afresh(path, options.points, options.tries)
        figures = (f"{name} {statistics.median(one[name] for one in tries):.2f}" for name in tries[0])
        print(f"{path.name}, {options.points:,} points:", ", ".join(figures))


if __name__ == "__main__":
    main()
