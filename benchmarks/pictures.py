"""Time to an accurate flow on pictures, beside optical flow and the trial on a linear basis, in one run."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from cases import PRODUCT_COMMAND

import hfm_vtk

TILED = "turbulence-4x4"
BUDGETS = {"turbulence": [15, 120, None], "slow-camera": [120], "pair": [60], TILED: [300]}
# The trial has to be set for each case.
TRIAL_SETTINGS = {
    "turbulence": [],
    "slow-camera": ["every=1", "pace=2.5", "coarse=2", "physics=0.5"],
    "pair": ["every=1", "physics=0.3", "smooth=1e-2", "iterations=150"],
}


def timed_fit(arguments: list[str], folder: Path, model: Path) -> tuple[float, float]:
    """The seconds and the gigabytes of a whole `hfm-vtk fit`."""
    started = time.monotonic()
    with model.with_suffix(".log").open("w+") as log:
        process = subprocess.Popen([*PRODUCT_COMMAND, "fit", *arguments, "-o", str(model)], cwd=folder, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status and "The model is kept" not in model.with_suffix(".log").read_text():
        raise SystemExit(model.with_suffix(".log").read_text())
    return time.monotonic() - started, usage.ru_maxrss * 1024 / 1e9


def write_tiled(case: dict[str, Any], folder: Path) -> Path:
    """The periodic turbulence four times along each side. Every fourth point of the truth is kept."""
    folder.mkdir()
    frames = tifffile.imread(case["folder"] / case["input"])
    tifffile.imwrite(folder / case["input"], np.tile(frames, (1, 4, 4)), photometric="minisblack")
    shifts = (
        np.pad(np.indices((4, 4)).reshape(2, -1).T, ((0, 0), (0, 1))) * frames.shape[1] * case["options"]["pixel_size"]
    )
    kept = np.random.default_rng(0).random(16 * len(case["points"])) < 0.25
    truth = {name: np.concatenate([case[name]] * 16, axis=1)[:, kept] for name in ("velocity", "pressure")}
    points = (shifts[:, None] + case["points"]).reshape(-1, 3)[kept]
    np.savez(folder / "truth.npz", times=case["times"], points=points, weight=np.ones(len(points)), **truth)
    (folder / "case.json").write_text(json.dumps({name: case[name] for name in ("input", "options")}))
    return folder


def baseline(shared: Path, script: str, *arguments: str) -> str:
    """The last line that it prints."""
    done = subprocess.run([sys.executable, shared / "baselines" / script, *arguments], capture_output=True, text=True)
    return re.sub(r"^\S*/\S* ", "", done.stdout.splitlines()[-1]) if done.returncode == 0 else "cannot run"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with experiments/ and baselines/")
    parser.add_argument("--cases", nargs="+", default=list(BUDGETS), help="names of experiments, or folders")
    parser.add_argument("--seconds", nargs="+", type=float, help="in place of each case's usual budgets")
    parser.add_argument("--alone", action="store_true", help="leave out optical flow and the trial")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    sys.path.insert(0, str(options.shared / "experiments"))
    experiments = importlib.import_module("experiments")
    for name in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            source = write_tiled(experiments.load("turbulence"), Path(scratch, name)) if name == TILED else name
            case, model = experiments.load(source), Path(scratch, "flow.hfm")
            given = [case["input"], *experiments.command(case, model)[5:], f"--device={options.device}"]
            for budget in options.seconds or BUDGETS.get(name, [None]):
                seconds, memory = timed_fit(given + [f"--seconds={budget}"] * bool(budget), case["folder"], model)
                fitted = hfm_vtk.load(model)
                if fitted.verdict.failure:
                    print(f"{name}, --seconds {budget}: {fitted.verdict.failure}", flush=True)
                    continue
                errors = experiments.score(case, fitted.predict)
                print(
                    f"{name}, --seconds {budget}: {seconds:.0f} s, {memory:.2f} GB, velocity {errors['velocity']:.1%}, "
                    f"valid {errors['coverage']:.0%}, "
                    f"pressure {errors.get('pressure', np.nan):.1%}, stated over true {errors['stated_over_true']:.2f}",
                    flush=True,
                )
        if not options.alone and name != TILED:
            print(f"  optical flow: {baseline(options.shared, 'optical_flow.py', str(case['folder']))}", flush=True)
        if not options.alone and name in TRIAL_SETTINGS:
            print(f"  trial: {baseline(options.shared, 'grid_trial.py', name, *TRIAL_SETTINGS[name])}", flush=True)


if __name__ == "__main__":
    main()
