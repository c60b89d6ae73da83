"""One timed run of the product or of a peer, in a process of its own, and the file that keeps the results."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from cases import PRODUCT_COMMAND, Case
from scoring import score_model

import hfm_vtk

Record = dict[str, Any]
PRODUCT = "hfm-vtk"
FLUID = ("viscosity", "diffusivity")


def add_run_options(parser: argparse.ArgumentParser, name: str) -> None:
    """What the benchmarks that fit reference flows share."""
    home, add = Path("build/benchmarks"), parser.add_argument
    add("flows", type=Path, nargs="?", metavar="FLOWS", help="the folder of reference flows, with its flows.py")
    add("--results", type=Path, default=home / f"{name}.jsonl", help="runs are appended here; the figure goes beside")
    add("--report", action="store_true", help="run nothing, and report on all that --results holds")
    add("--packed", type=Path, default=home / "packed", help="the product's inputs, made when they are missing")
    add("--keep", type=Path, metavar="DIR", help="keep the product's models and messages here")
    add("--no-wall", action="store_true", help="do not give the product the wall")
    add("--infer", nargs="*", choices=FLUID, help="let the product infer these; both if none is named")
    add("--device", default="cpu", help="the product's; the peers run on the CPU")


def parse_run_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    if options.report and not options.results.is_file():
        parser.error(f"{options.results} does not exist. Name a results file with --results.")
    if not options.report and not options.flows:
        parser.error("Give the folder of reference flows, or --report.")
    options.infer = FLUID if options.infer == [] else options.infer or ()
    return options


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_limits(threads: int) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "MKL")}


def run_product(case: Case, seconds: float, seed: int, options: argparse.Namespace) -> Record:
    """Timed from the start of the process to its end, with the model written."""
    packed = case.packed(options.packed, not options.no_wall)
    notes = ["no-wall"] * bool(case.wall and options.no_wall) + [f"infer-{name}" for name in options.infer]
    notes += [options.device] * (options.device != "cpu")
    record = _blank_record(case, PRODUCT, notes, seconds, seed)
    with tempfile.TemporaryDirectory() as scratch:
        path = (options.keep or Path(scratch)) / "-".join([case.name, *notes, f"{seconds:g}s", f"seed{seed}.hfm"])
        path.parent.mkdir(parents=True, exist_ok=True)
        settings = {name: float(case.flow[name]) for name in FLUID if name not in options.infer}
        settings.update(seconds=seconds, seed=seed, device=options.device, output=path)
        command = [*PRODUCT_COMMAND, "fit", str(packed), *(f"--{key}={value}" for key, value in settings.items())]
        started = time.monotonic()
        process = subprocess.run(command, capture_output=True, text=True)
        elapsed = time.monotonic() - started
        path.with_suffix(".log").write_text(process.stderr)
        if process.returncode:
            return {**record, "failure": last_words(process)}
        model = hfm_vtk.load(path)
    errors, facts = score_model(model, case), model.describe()
    for name in options.infer:
        errors[f"{name}_ratio"] = facts[name] / float(case.flow[name])
    return {**record, "curve": [{"seconds": elapsed, "steps": facts["steps"], **errors}], "model": facts}


def run_peer(
    case: Case, contender: str, settings: dict[str, Any], notes: list[str], seconds: float, seed: int, python: str
) -> Record:
    """The peer counts its time from the start of its process too, and scores itself once that time is up."""
    record = {**_blank_record(case, contender, notes, seconds, seed), "settings": settings}
    job = {
        "case": {"flows": str(case.flows), "folder": str(case.folder), **case.degradation},
        "settings": settings,
        "seconds": seconds,
        "seed": seed,
        "started": time.time(),
    }
    command = [python, str(Path(__file__).with_name("peers.py")), json.dumps(job)]
    environment = {**os.environ, "DDE_BACKEND": "pytorch", "CUDA_VISIBLE_DEVICES": ""}
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    if process.returncode:
        return {**record, "failure": last_words(process)}
    return {**record, "curve": json.loads(process.stdout.splitlines()[-1])}


def _blank_record(case: Case, contender: str, notes: list[str], seconds: float, seed: int) -> Record:
    return {
        "case": case.name,
        "flow": case.folder.name,
        **case.degradation,
        "contender": contender,
        "label": " ".join([contender, *notes]),
        "budget": seconds,
        "seed": seed,
        "cores": core_count(),
        "curve": [],  # seconds, steps and errors; the last entry is the result
    }


def last_words(process: subprocess.CompletedProcess[str]) -> str:
    return (process.stderr.strip().splitlines() or [f"exit status {process.returncode}"])[-1]


def append_record(path: Path, record: Record) -> Record:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps(record), file=file)
    outcome = record.get("failure") or "velocity {velocity:.2%} after {seconds:.1f} s".format(**record["curve"][-1])
    print("{case}, {label}, {budget:g} s, seed {seed}:".format(**record), outcome, file=sys.stderr, flush=True)
    return record


def read_records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text().splitlines()]
