"""The error on exact flows with further physics, with and without the option that declares it."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
import pyvista as pv

import hfm_vtk
from hfm_vtk.synthetic import exact


class ShakenPlate(list[Any]):
    times = exact.TIMES

    def __init__(self) -> None:
        plate = pv.Line((-1, 0, 0), (2, 0, 0), resolution=30)
        super().__init__(plate.translate((np.sin(4 * time) / 4, 0, 0)) for time in self.times)


# The flow, what the fit gets in place of the flow's own keywords, and the keywords that declare the physics.
CASES = {
    "steady": (exact.steady_wake, {}, ["steady"]),
    "drag": (exact.shallow_vortices, {"drag": "infer"}, ["drag"]),
    "forced": (exact.driven_vortices, {}, ["forced", "drag"]),
    "gap": (exact.between_plates, {}, ["gap"]),
    "buoyancy": (exact.bobbing_columns, {"expansion": None}, ["gravity", "expansion"]),
    "thinning": (exact.thinning_channel, {}, ["shear_thinning"]),
    "moving wall": (exact.over_a_shaken_plate, {"wall": ShakenPlate()}, ["wall"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--declared-only", action="store_true")
    options = parser.parse_args()
    for name in options.cases:
        make, changes, declaring = CASES[name]
        flow = make()
        snapshots = hfm_vtk.Snapshots.from_arrays(exact.TIMES, exact.POINTS, flow.concentration())
        for left_out in [[], declaring][: 2 - options.declared_only]:
            keywords = {key: value for key, value in (flow.keywords | changes).items() if key not in left_out}
            model = hfm_vtk.fit(snapshots, steps=options.steps, progress=False, **keywords)
            facts, (velocity, pressure) = model.describe(), flow.errors(model.anyway().predict)
            inferred = "".join(
                f", {key} {facts[key] / flow.keywords[key]:.3f} of the truth"
                for key in facts["inferred"]
                if key in flow.keywords
            )
            print(
                f"{name}{', undeclared' * bool(left_out)}: velocity {velocity:.2%}, pressure {pressure:.2%}{inferred}",
                flush=True,
            )


if __name__ == "__main__":
    main()
