"""Whether what is marked valid is right: every experiment and flow, with and without the options that it needs."""

from __future__ import annotations

import argparse
import importlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cases import PRODUCT_COMMAND, Case
from scipy.stats import spearmanr

import hfm_vtk

NEEDED = {"convection": "gravity,expansion", "chip": "gap", "smoke": "gravity", "angiogram": "wall", "wake": "mask"}
HEADER = "| case | budget | verdict | error | valid | worst valid time | stated over true | within twice | rank |"


def row(model: hfm_vtk.Model, points: np.ndarray, weight: np.ndarray, times: np.ndarray, true: np.ndarray) -> str:
    """Errors are against the true RMS speed: that of the whole record, or of one time if that is more."""
    found = [model.predict(points, t, ["velocity", "velocity_uncertainty", "valid"], anyway=True) for t in times]
    velocity, stated, valid = (np.array([step[name] for step in found]) for name in found[0])
    miss = np.linalg.norm(velocity[..., : true.shape[-1]] - true, axis=-1)
    inside, weight = np.isfinite(miss), np.broadcast_to(weight, miss.shape)
    speeds = np.sqrt(np.average(np.square(true).sum(-1), 1, weight))
    overall = np.sqrt(np.mean(speeds**2))
    weights = weight * valid * (model.verdict.failure is None)
    means = [
        np.nansum(own * w) / w.sum() / max(speed, overall) for own, w, speed in zip(miss, weights, speeds) if w.any()
    ]
    miss, stated, share, weight = miss[inside], stated[inside], weights.sum() / weight.sum(), weight[inside]
    error, expected = (np.sqrt(np.average(own**2, weights=weight)) for own in (miss, stated))
    cells = [
        "fails" if model.verdict.failure else "passes",
        f"{error / overall:.1%}",
        f"{share:.0%}",
        f"{max(means):.1%}" if means else "",
        f"{expected / error:.2f}",
        f"{np.average(miss <= 2 * stated, weights=weight):.0%}",
        f"{spearmanr(stated, miss)[0]:.2f}",
    ]
    return " | ".join(cells)


def runs(shared: Path, names: list[str], scratch: Path) -> Iterator[tuple[str, list[str], Path, tuple[Any, ...]]]:
    """A label, the arguments of `fit`, the folder to run it in, and the truth."""
    sys.path.insert(0, str(shared / "experiments"))
    experiments = importlib.import_module("experiments")
    for name in names:
        if (shared / "flows" / name).is_dir():
            case = Case(shared / "flows", shared / "flows" / name)
            flow, packed = case.flow, case.packed(scratch, with_wall=True)
            fluid = [f"--{own}={float(flow[own])}" for own in ("viscosity", "diffusivity")]
            truth = flow["points"], flow["cell_size"], flow["t"][flow["truth_steps"]], flow["velocity"]
            yield name, [str(packed), *fluid], scratch, truth
            continue
        own = experiments.load(name)
        truth = own["points"], own["weight"], own["times"], own["velocity"]
        for without in dict.fromkeys(["", NEEDED.get(name, "")]):
            words = experiments.command(own, "model", without.split(","))[2:]
            del words[words.index("-o") : words.index("-o") + 2]
            yield name + f" without {without.split(',')[0]}" * bool(without), words, own["folder"], truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with experiments/ and flows/")
    parser.add_argument("--cases", nargs="+", help="names in either (default: all)")
    parser.add_argument("--budgets", nargs="+", default=["seconds=4", "seconds=15", "seconds=120"], help="or steps=N")
    options = parser.parse_args()
    shared = options.shared.resolve()
    everything = [*shared.glob("experiments/*/truth.npz"), *shared.glob("flows/*/data.npz")]
    print(HEADER, "|---" * (HEADER.count("|") - 1) + "|", sep="\n")
    with tempfile.TemporaryDirectory() as scratch:
        names = options.cases or sorted(path.parent.name for path in everything)
        for label, words, folder, truth in runs(shared, names, Path(scratch)):
            for budget in options.budgets:
                path = Path(scratch, f"{label} {budget}.hfm")
                command = [*PRODUCT_COMMAND, "fit", *words, f"--{budget}", "-o", str(path)]
                subprocess.run(command, cwd=folder, capture_output=True)
                result = row(hfm_vtk.load(path), *truth) if path.exists() else "refused" + " |" * 6
                print(f"| {label} | {budget} | {result} |", flush=True)


if __name__ == "__main__":
    main()
