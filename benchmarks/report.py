"""Tables and figures from the records of runs. Every figure is a median over seeds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from runs import PRODUCT, Record

COLUMNS = {
    "seconds": "{:.1f}",
    "steps": "{:,.0f}",
    "velocity": "{:.2%}",
    "pressure": "{:.2%}",
    "wall_shear": "{:.2%}",
    "force": "{:.2%}",
    "uncertainty_ratio": "{:.2f}",
    "uncertainty_rank": "{:.2f}",
    "viscosity_ratio": "{:.3f}",
    "diffusivity_ratio": "{:.3f}",
}


class Entry(NamedTuple):
    """The runs that differ only in their seed."""

    case: str
    label: str
    budget: float
    runs: list[Record]

    @property
    def is_product(self) -> bool:
        return self.runs[0]["contender"] == PRODUCT

    def median(self, name: str) -> float:
        """A run that failed or gave NaN counts as the worst, so that failing cannot improve a median."""
        values = [run["curve"][-1].get(name, math.nan) if run["curve"] else math.nan for run in self.runs]
        return float(np.median(np.where(np.isnan(values), np.inf, values)))

    def has(self, name: str) -> bool:
        return any(name in point for run in self.runs for point in run["curve"])


def entries_of(records: list[Record]) -> list[Entry]:
    """A run that was repeated counts once, as it last came out."""
    groups: dict[tuple[str, str, float], dict[int, Record]] = defaultdict(dict)
    for record in records:
        groups[record["case"], record["label"], record["budget"]][record["seed"]] = record
    return [Entry(*key, list(groups[key].values())) for key in sorted(groups)]


def table(entries: list[Entry]) -> str:
    names = [name for name in COLUMNS if any(entry.has(name) for entry in entries)]
    rows = [["case", "contender", "budget", "seeds", *(name.replace("_", " ") for name in names)]]
    for entry in entries:
        failed = sum("failure" in run for run in entry.runs)
        seeds = f"{len(entry.runs)}" + f" ({failed} failed)" * bool(failed)
        figures = [COLUMNS[name].format(entry.median(name)) if entry.has(name) else "" for name in names]
        rows.append([entry.case, entry.label, f"{entry.budget:g}", seeds, *figures])
    return markdown(rows)


def markdown(rows: list[list[str]]) -> str:
    """An aligned table, headed by the first row."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def overtakings(entries: list[Entry]) -> Iterator[str]:
    """Only budgets that were run count: nothing is interpolated, so the true lead is at least the one stated."""
    for peer in entries:
        ours = [entry for entry in entries if entry.is_product and entry.case == peer.case]
        error, seconds = peer.median("velocity"), peer.median("seconds")
        if peer.is_product or not ours or math.isinf(error):
            continue
        start = f"{peer.case}: {peer.label} ends at {error:.1%} after {seconds:.0f} s."
        ahead = [(entry.median("seconds"), entry.label) for entry in ours if entry.median("velocity") <= error]
        if ahead:
            needed, label = min(ahead)
            yield f"{start} {label} is there after {needed:.1f} s, {seconds / needed:.1f} times as fast."
        else:
            yield f"{start} {PRODUCT} does not get there in {max(entry.budget for entry in ours):g} s."


def _curve(entries: list[Entry]) -> tuple[np.ndarray, np.ndarray]:
    """Of one contender: the product's separate fits, or the course of a peer's longest."""
    if entries[0].is_product:
        return tuple(np.array([entry.median(name) for entry in entries]) for name in ("seconds", "velocity"))
    courses = [np.array([(p["seconds"], p["velocity"]) for p in run["curve"]]).T for run in entries[-1].runs]
    courses = [course for course in courses if course.size]
    seconds = courses[0][0] if courses else np.empty(0)
    return seconds, np.median([np.interp(seconds, *course) for course in courses] or [seconds], 0)


def draw_error_over_time(entries: list[Entry], path: Path) -> None:
    from matplotlib.figure import Figure

    cases, labels = sorted({entry.case for entry in entries}), sorted({entry.label for entry in entries})
    columns = min(len(cases), 4)
    rows = math.ceil(len(cases) / columns)
    figure, lines = Figure(figsize=(max(6, 3.6 * columns), 0.6 + 3.2 * rows), layout="constrained"), {}
    for place, case in enumerate(cases, 1):
        axes = figure.add_subplot(rows, columns, place, title=case, xlabel="wall time (s)", ylabel="velocity error (%)")
        for colour, label in enumerate(labels):
            if chosen := [entry for entry in entries if (entry.case, entry.label) == (case, label)]:
                seconds, errors = _curve(chosen)
                style = "o-" if chosen[0].is_product else ".--"
                (lines[label],) = axes.loglog(seconds, 100 * errors, style, color=f"C{colour}")
        for axis in (axes.xaxis, axes.yaxis):
            label_plainly(axis)
        axes.grid(alpha=0.3)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(lines), 4), frameon=False)
    figure.savefig(path, dpi=130)


def label_plainly(axis: Any) -> None:
    """Ticks at 1, 2, 5, 10 and so on, for a logarithmic axis of Matplotlib."""
    from matplotlib import ticker

    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())
