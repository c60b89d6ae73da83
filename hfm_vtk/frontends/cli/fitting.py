"""The commands that train a model. Whatever can be checked is checked before the training starts."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hfm_vtk

from ...core.atomic import check_writable
from . import options

if TYPE_CHECKING:
    from ...model.model import Model

MODEL_SUFFIX = ".hfm"


@click.command()
@options.input_argument
@options.flow_output_option
@options.fluid_options
@options.reading_options
@options.training_options
@options.fields_option
@click.pass_obj
def convert(started: float, fluid: dict[str, Any], training: dict[str, Any], **others: Any) -> None:
    """Turn snapshots of concentration into velocity and pressure.

    INPUT is a file, a folder or a glob. The flow is written on the input's mesh and times, and the model is kept
    beside it with the extension .hfm.
    """
    convert_files(settings={**fluid, **training}, started=started, **others)


def convert_files(
    source: str | list[str],
    output: Path,
    *,
    reading: dict[str, Any],
    settings: dict[str, Any],
    fields: Sequence[str],
    started: float,
) -> Model:
    from ...core.settings import Settings
    from ...files.writing import check_output, write_series

    Settings(**settings)
    # Reading can take long too, so a wrong name or folder is caught before it.
    check_output(output, steps=1)
    snapshots = hfm_vtk.read(source, **reading)
    check_output(output, snapshots.sources, [snapshots.mesh(0)], len(snapshots))
    model_file = output.with_suffix(MODEL_SUFFIX)
    check_writable(model_file, snapshots.sources)

    model = hfm_vtk.fit(snapshots, **settings, started=started)
    # The model first: if writing the meshes fails, `predict` can do it again without another fit.
    model.save(model_file)
    times = snapshots.times
    written = write_series(
        output, times, lambda step: model.sample(snapshots.mesh(step), times[step], fields), snapshots.sources
    )
    click.echo(f"Wrote {written} and {model_file}", err=True)
    return model


@click.command()
@options.input_argument
@options.output_option("The model's file, such as flow.hfm.")
@options.fluid_options
@options.reading_options
@options.training_options
@click.pass_obj
def fit(
    started: float,
    source: str | list[str],
    output: Path,
    reading: dict[str, Any],
    fluid: dict[str, Any],
    training: dict[str, Any],
) -> None:
    """Fit a model to snapshots and save it.

    INPUT is a file, a folder or a glob. A file from `hfm-vtk pack` is read without VTK.
    """
    from ...core.settings import Settings

    Settings(**fluid, **training)
    check_writable(output)
    snapshots = hfm_vtk.read(source, **reading)
    check_writable(output, snapshots.sources)
    hfm_vtk.fit(snapshots, **fluid, **training, started=started).save(output)
    click.echo(f"Wrote {output}", err=True)
