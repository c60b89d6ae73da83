"""Forces and averaged shear on a wall, from a saved model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ...core.atomic import check_writable, replacing
from ...core.errors import InputError
from . import options
from .options import NUMBERS, described
from .verdict import anyway_option, say_if_overridden, trusted_model

wall_option = click.option("--wall", "walls", required=True, **options.WALL)


@click.command()
@options.model_argument
@wall_option
@options.scale_options
@options.output_option("The table of forces, such as forces.csv.")
@options.times_option("The times to write, in the data's units.  [default: the snapshots' times]")
@options.pressure_options
@options.option_group(
    "reference",
    speed=described(float, "The reference speed, for lift and drag coefficients."),
    size=described(float, "The reference length in 2D, or area in 3D, for the coefficients."),
    drag_direction=described(NUMBERS, "[default: x, or the first axis of the data's plane]", metavar="X,Y,Z"),
    lift_direction=described(NUMBERS, "[default: across the drag, in the data's plane or else x-y]", metavar="X,Y,Z"),
)
@options.stress_viscosity_option
@anyway_option
def forces(
    model_file: Path,
    walls: list[str],
    scale: dict[str, Any],
    output: Path,
    times: list[float] | None,
    pressure: dict[str, Any],
    reference: dict[str, Any],
    viscosity: float | None,
    anyway: bool,
) -> None:
    """Write the force on a wall over time, with its pressure and viscous parts.

    This is what the fluid exerts on the wall: per unit depth in 2D, and over density unless --density is given.
    """
    import numpy as np

    from ...files.conditions import read_wall
    from ...meshes.sampling import FAILED_CHECKS
    from ...model.walls import forces_on

    if output.suffix.lower() != ".csv":
        raise InputError(f"{output} cannot hold a table of forces. Give a name that ends in .csv.")
    model = trusted_model(model_file, anyway).with_pressure(**pressure).with_viscosity(viscosity)
    mesh, label, sources = read_wall(walls, **scale)
    check_writable(output, [model_file, *sources])
    found = forces_on(model, mesh, sorted(set(times or model.times)), label)
    columns = found.columns(**reference)
    if model.verdict.failure:
        columns[FAILED_CHECKS] = np.ones(len(found.times))
    with replacing(output) as scratch:
        np.savetxt(scratch, np.column_stack(list(columns.values())), "%s", ",", header=",".join(columns), comments="")
    say_if_overridden(model)
    click.echo(f"Wrote {output}", err=True)


@click.command()
@options.model_argument
@wall_option
@options.scale_options
@options.output_option("The wall with its averages: .vtu, .pvd, .vtkhdf, .xdmf, .npz or .csv.")
@click.option(
    "--time-range", **described(NUMBERS, "The span to average over, such as a cycle.  [default: all]", metavar="T1,T2")
)
@click.option("--density", **options.DENSITY)
@options.stress_viscosity_option
@anyway_option
def shear(
    model_file: Path,
    walls: list[str],
    scale: dict[str, Any],
    output: Path,
    time_range: list[float] | None,
    density: float | None,
    viscosity: float | None,
    anyway: bool,
) -> None:
    """Write the time-averaged wall shear stress and the oscillatory shear index.

    For the stress at each time, use `predict --mesh WALL --fields wall_shear_stress`.
    """
    from ...files.conditions import read_wall
    from ...files.writing import check_output, write_series
    from ...model.walls import average_shear

    model = trusted_model(model_file, anyway).with_pressure(density).with_viscosity(viscosity)
    mesh, label, sources = read_wall(walls, **scale)
    inputs = [model_file, *sources]
    check_output(output, inputs, [mesh], 1)
    averaged = average_shear(model, mesh, time_range, label)
    written = write_series(output, [(time_range or model.times)[0]], lambda _: averaged, inputs)
    say_if_overridden(model)
    click.echo(f"Wrote {written}", err=True)
