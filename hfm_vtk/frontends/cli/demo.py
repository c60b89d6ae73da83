"""The whole job on a flow whose answer is known."""

from __future__ import annotations

import itertools
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .compare import compare_files
from .fitting import convert_files
from .verdict import anyway_option

if TYPE_CHECKING:
    import numpy as np

    from ...synthetic.spectral import SolvedFlow

DEFAULT_SECONDS = 45.0
FOLDER_NAME = "hfm-demo"


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@options.training_options
@anyway_option
@click.pass_obj
def demo(started: float, folder: Path | None, training: dict[str, Any], anyway: bool) -> None:
    """Make a flow with dye, convert it, and show the true error.

    Writes snapshots of the dye, the true flow, the inferred flow and a picture into DIR, or into a new folder inside
    DIR if that holds anything already. The fit takes 45 seconds, unless you give --seconds or --steps.
    """
    from ...model.outputs import WRITTEN
    from ...synthetic.spectral import solve_flow
    from ...training.settings import Settings
    from ..plots.comparison import save_comparison_picture

    by_default = training["seconds"] is None and training["steps"] is None
    if by_default:
        training["seconds"] = DEFAULT_SECONDS
    fluid: dict[str, Any] = {"viscosity": 0.01, "diffusivity": 0.01}
    settings = {**fluid, **training}
    Settings.of(**settings)
    folder = _empty_folder(folder)
    dye, truth, inferred, picture = (folder / name for name in ("dye.pvd", "truth.pvd", "flow.pvd", "demo.png"))

    click.echo("Solving the Navier-Stokes equations for decaying vortices that stir a dye.", err=True)
    flow = solve_flow(**fluid)
    _write_flow(dye, flow, dye=flow.concentration)
    _write_flow(truth, flow, velocity=flow.velocity, pressure=flow.pressure, concentration=flow.concentration)

    given = " ".join(f"--{name} {value}" for name, value in settings.items() if value)
    click.echo(f"From the dye alone: hfm-vtk convert {dye} -o {inferred} {given}", err=True)
    started = time.monotonic() if by_default else started
    model = convert_files(
        str(dye), inferred, reading={}, settings=settings, fields=WRITTEN, anyway=anyway, started=started
    )

    comparison = compare_files(model, str(truth))
    save_comparison_picture(picture, flow, model, comparison.errors)
    click.echo(f"Against the true flow, {truth}:\n{comparison.summary()}\nPicture: {picture}")


def _empty_folder(wanted: Path | None) -> Path:
    """`wanted` if it is new or empty, or else a new folder in it: the demo never replaces a file."""
    parent = wanted or Path()
    numbered = (parent / f"{FOLDER_NAME}-{number}" for number in itertools.count(2))
    candidates = itertools.chain([wanted] if wanted else [], [parent / FOLDER_NAME], numbered)
    folder = next(path for path in candidates if not path.exists() or (path.is_dir() and not any(path.iterdir())))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write_flow(path: Path, flow: SolvedFlow, **histories: np.ndarray) -> None:
    import pyvista

    from ...files.writing import write_series

    spacing = flow.points[1, 0]
    grid = pyvista.ImageData(dimensions=flow.grid_shape, spacing=(spacing,) * 3).cast_to_unstructured_grid()

    def mesh_at(step: int) -> pyvista.UnstructuredGrid:
        mesh = grid.copy(deep=False)
        mesh.point_data.update({name: history[step] for name, history in histories.items()})
        return mesh

    write_series(path, flow.times, mesh_at)
