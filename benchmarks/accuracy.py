"""Error against wall time: the product, the paper's recipe, DeepXDE and pinnstorch, side by side.

Runs go one after another, each in a fresh process, and start-up counts. The product fits once for each budget. A peer
runs for the longest, and its error is recorded on the way. Peers are given the wall, the fluid and the speed's order of
magnitude. They need: pip install deepxde pinnstorch lightning pyDOE==0.3.8
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from cases import Case, folder_of
from report import draw_error_over_time, entries_of, overtakings, table
from runs import (
    PRODUCT,
    Record,
    add_run_options,
    append_record,
    core_count,
    parse_run_options,
    read_records,
    run_peer,
    run_product,
)

# Tuning also standardises the concentration and lowers the rate to zero. The paper does neither.
_TUNED = {"tuned": True, "width": 48, "depth": 5, "batch": 256, "threads": core_count()}
PEERS: dict[str, dict[str, Any]] = {
    "paper": {
        **_TUNED,
        "library": "pinnstorch",
        "tuned": False,
        "width": 200,
        "depth": 10,
        "batch": 10_000,
        "rate": 1e-3,
    },
    "deepxde": {**_TUNED, "library": "deepxde", "rate": 1.5e-2},
    "pinnstorch": {**_TUNED, "library": "pinnstorch", "rate": 2e-2},
}
PAPER_WIDTH_3D = 250
TUNABLE = {"width": int, "depth": int, "batch": int, "rate": float, "threads": int}
GRID = {"width": (32, 64), "depth": (4, 7), "batch": (128, 256, 512, 1024), "rate": (7e-3, 3e-2), "threads": (1, 2)}
FULL = {"seconds": [3, 15, 60, 300], "seeds": 3}
QUICK = {"seconds": [5, 15], "seeds": 1, "cases": ["flower"]}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_run_options(parser, "accuracy")
    add = parser.add_argument
    add("--cases", nargs="+", help="names in FLOWS, or folders laid out like them (default: all in FLOWS)")
    add("--contenders", nargs="+", choices=[PRODUCT, *PEERS], default=[PRODUCT, *PEERS])
    add("--seconds", nargs="+", type=float, help=f"budgets (default: {FULL['seconds']})")
    add("--seeds", type=int, help=f"how many (default: {FULL['seeds']})")
    add("--quick", action="store_true", help=f"a minute or two, with the defaults {QUICK}")
    add("--noise", type=float, default=0.0, help="added to the concentration, as a share of its spread")
    add("--snapshots", type=int, default=0, help="keep only this many")
    add("--points", type=int, default=0, help="keep only this many")
    add("--pack-only", action="store_true", help="fill --packed for a machine without VTK, and stop")
    add("--peer-python", default=sys.executable, help="the interpreter that has the peers")
    add("--tune", action="store_true", help="run the tuned peers alone, and again with each setting changed in turn")
    for name, kind in TUNABLE.items():
        add(f"--{name}", type=kind, help="of the tuned peers")
    options = parse_run_options(parser)
    for name, value in (QUICK if options.quick else FULL).items():
        setattr(options, name, getattr(options, name) or value)
    if options.tune:
        options.contenders = [name for name in options.contenders if PEERS.get(name, {}).get("tuned")]
    return options


def peer_variants(name: str, case: Case, options: argparse.Namespace) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Settings, and notes on how they differ from the peer's usual ones."""
    usual = PEERS[name]
    if not usual["tuned"]:
        yield ({**usual, "width": PAPER_WIDTH_3D} if case.flow["dimension"] == 3 else usual), []
        return
    given = {**usual, **{key: getattr(options, key) for key in TUNABLE if getattr(options, key)}}
    others = [{**given, key: value} for key in GRID for value in GRID[key] if options.tune and value != given[key]]
    for settings in [given, *others]:
        yield settings, [f"{key}={settings[key]:g}" for key in TUNABLE if settings[key] != usual[key]]


def chosen_cases(options: argparse.Namespace) -> Iterator[Case]:
    names = options.cases or sorted(path.parent.name for path in options.flows.glob("*/data.npz"))
    if not names:
        sys.exit(f"{options.flows} holds no flows. Give the folder of reference flows.")
    # Every name is checked before the first run, and only one flow is in memory at a time.
    for folder in [folder_of(options.flows, name) for name in names]:
        yield Case(options.flows, folder, options.noise, options.snapshots, options.points)


def run_all(options: argparse.Namespace) -> Iterator[Record]:
    """Seeds go outermost, so that a run cut short has every case, and a slow spell of the machine hits all alike."""
    for seed in range(options.seeds):
        for case in chosen_cases(options):
            for name in options.contenders:
                if name == PRODUCT:
                    yield from (run_product(case, seconds, seed, options) for seconds in options.seconds)
                    continue
                for settings, notes in peer_variants(name, case, options):
                    yield run_peer(case, name, settings, notes, max(options.seconds), seed, options.peer_python)


def main() -> None:
    options = parse_options()
    if options.report:
        records = read_records(options.results)
    elif options.pack_only:
        for case in chosen_cases(options):
            case.packed(options.packed, not options.no_wall)
        return
    else:
        records = [append_record(options.results, record) for record in run_all(options)]
    entries = entries_of(records)
    print(table(entries), "", *overtakings(entries), sep="\n")
    if entries and find_spec("matplotlib"):
        draw_error_over_time(entries, options.results.with_suffix(".png"))
        print(f"Wrote {options.results.with_suffix('.png')}")
    sys.exit(any("failure" in record for record in records))


if __name__ == "__main__":
    main()
