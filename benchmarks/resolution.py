"""Error over the number of snapshots and of points, as in the paper's Fig. 2F, and error over noise."""

from __future__ import annotations

import argparse
import sys
from itertools import product
from pathlib import Path

import numpy as np
from cases import Case, folder_of
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from report import Entry, entries_of, label_plainly, table
from runs import add_run_options, append_record, parse_run_options, read_records, run_product

SHOWN = ("velocity", "pressure")


def draw_grid(axes: Axes, entries: list[Entry], name: str) -> None:
    errors = {(entry.runs[0]["snapshots"], entry.runs[0]["points"]): 100 * entry.median(name) for entry in entries}
    snapshots, points = (sorted(set(counts), key=lambda count: count or np.inf) for counts in zip(*errors))
    grid = np.array([[errors.get((s, p), np.nan) for s in snapshots] for p in points])
    axes.imshow(grid, origin="lower", aspect="auto", cmap="YlOrRd", norm=LogNorm(1, 300))
    for (row, column), error in np.ndenumerate(grid):
        if not np.isnan(error):
            axes.text(column, row, "no fit" if np.isinf(error) else f"{error:.1f}", ha="center", va="center")
    axes.set_xticks(range(len(snapshots)), [count or "all" for count in snapshots])
    axes.set_yticks(range(len(points)), [count or "all" for count in points])
    axes.set(title=f"{name} error (%)", xlabel="snapshots", ylabel="points in each")


def draw_noise(axes: Axes, entries: list[Entry]) -> None:
    entries = sorted(entries, key=lambda entry: entry.runs[0]["noise"])
    noise = [100 * entry.runs[0]["noise"] for entry in entries]
    for name in SHOWN:
        axes.semilogy(noise, [100 * entry.median(name) for entry in entries], "o-", label=name)
    axes.set(title="error (%) with all the data", xlabel="noise (% of the concentration's spread)")
    label_plainly(axes.yaxis)
    axes.grid(alpha=0.3)
    axes.legend()


def draw(entries: list[Entry], path: Path) -> None:
    """Of the fits that share the first one's flow, options and budget."""
    kinds = [(entry.runs[0]["flow"], entry.label, entry.budget) for entry in entries]
    entries = [entry for entry, kind in zip(entries, kinds) if kind == kinds[0]]
    figure = Figure(figsize=(13, 3.9), layout="constrained")
    figure.suptitle("{}: {}, {:g} s for each fit".format(*kinds[0]))
    *grids, curve = figure.subplots(1, 3)
    if clean := [entry for entry in entries if not entry.runs[0]["noise"]]:
        for axes, name in zip(grids, SHOWN):
            draw_grid(axes, clean, name)
    draw_noise(curve, [entry for entry in entries if not entry.runs[0]["snapshots"] and not entry.runs[0]["points"]])
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_run_options(parser, "resolution")
    add = parser.add_argument
    add("--case", default="flower", help="a name in FLOWS, or a folder laid out like one")
    add("--snapshots", nargs="*", type=int, default=[7, 13, 26, 0], help="0 keeps them all")
    add("--points", nargs="*", type=int, default=[250, 500, 0], help="0 keeps them all")
    add("--noise", nargs="*", type=float, default=[0, 0.1, 0.5, 1, 1.6], help="as shares of the spread")
    add("--seconds", type=float, default=60, help="for each fit")
    add("--seeds", type=int, default=1, help="how many")
    options = parse_run_options(parser)
    if options.report:
        records = read_records(options.results)
    else:
        folder, records = folder_of(options.flows, options.case), []
        degradations = [*product([0], options.snapshots, options.points), *product(options.noise, [0], [0])]
        for seed, degradation in product(range(options.seeds), dict.fromkeys(degradations)):
            record = run_product(Case(options.flows, folder, *degradation), options.seconds, seed, options)
            records.append(append_record(options.results, record))
    if not records:
        sys.exit("There are no fits to draw.")
    entries = entries_of(records)
    draw(entries, options.results.with_suffix(".png"))
    print(f"{table(entries)}\n\nWrote {options.results.with_suffix('.png')}")


if __name__ == "__main__":
    main()
