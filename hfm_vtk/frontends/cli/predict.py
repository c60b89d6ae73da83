"""A saved model's fields on a mesh."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.errors import InputError
from . import options
from .verdict import anyway_option, say_if_overridden, trusted_model

if TYPE_CHECKING:
    from ...files.mesh_series import MeshSeries

DEFAULT_RESOLUTION = {2: 128, 3: 48}


@click.command()
@options.model_argument
@options.flow_output_option
@click.option("--mesh", metavar="FILE", help="A mesh, or a series of meshes.  [default: a grid over the region]")
@click.option("--resolution", type=int, help="The grid's points along its longest side.  [default: 128, in 3D 48]")
@options.times_option("The times to write, in the data's units.  [default: the snapshots' times]")
@options.wall_fields_option
@options.pressure_options
@options.placing_options
@options.stress_viscosity_option
@anyway_option
def predict(
    model_file: Path,
    output: Path,
    mesh: str | None,
    resolution: int | None,
    times: list[float] | None,
    fields: Sequence[str] | None,
    pressure: dict[str, Any],
    placing: dict[str, Any],
    viscosity: float | None,
    anyway: bool,
) -> None:
    """Write a model's fields on any mesh, or on a grid.

    Points where the data does not determine the flow get NaN, and 0 in the field `valid`. On a surface, or a curve
    in a 2D flow, --fields can ask for wall_shear_stress too.
    """
    from ...files.sources import read_meshes
    from ...files.writing import check_output, write_series
    from ...meshes.sampling import grid_over, leaves, points_of
    from ...model.coverage import check_times, require_flow_at
    from ...model.outputs import as_written

    if mesh is not None and resolution is not None:
        raise click.UsageError("--resolution sizes the grid that stands in for --mesh. Give only one of them.")
    model = trusted_model(model_file, anyway).with_pressure(**pressure).with_viscosity(viscosity)
    times = sorted(set(times or model.times))
    check_times(model.region, times)
    require_flow_at(model, times)
    meshes: Any
    if mesh is None:
        meshes = [grid_over(model.region, DEFAULT_RESOLUTION[model.dimension] if resolution is None else resolution)]
        inputs, steps = [model_file], [0] * len(times)
    else:
        meshes = read_meshes(mesh, **placing)
        inputs, steps = [model_file, *meshes.sources], _mesh_steps(meshes, times, mesh)
    check_output(output, inputs, meshes, len(times))
    parts = ((points_of(part), time) for step, time in zip(steps, times) for part in leaves(meshes[step]))
    if not any(model.region.contains(points, time).any() for points, time in parts):
        raise model.region.outside_error(mesh or f"The grid at a --resolution of {resolution}")

    chosen = as_written(fields, model.parameters)
    written = write_series(output, times, lambda k: model.sample(meshes[steps[k]], times[k], chosen), inputs)
    say_if_overridden(model)
    click.echo(f"Wrote {written}", err=True)


def _mesh_steps(meshes: MeshSeries, times: Sequence[float], label: str) -> list[int]:
    """Which mesh of the series each time is written on: the nearest in time."""
    if len(meshes) == 1:
        return [0] * len(times)
    if meshes.times is not None:
        return [int(abs(meshes.times - time).argmin()) for time in times]
    if len(meshes) != len(times):
        raise InputError(f"{label} holds {len(meshes)} meshes without times. Give one mesh, or as many --times.")
    return list(range(len(times)))
