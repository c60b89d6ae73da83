"""The commands that train a model. Whatever can be checked is checked before the training starts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hfm_vtk

from ...core.atomic import check_writable
from . import options
from .model_file import fit_to_file
from .safekeeping import claim
from .verdict import anyway_option, require_passed, say_if_overridden

if TYPE_CHECKING:
    from ...model.model import Model

MODEL_SUFFIX = ".hfm"


def _fit_options(command: Callable[..., None]) -> Callable[..., None]:
    groups = "physics", "reading", "pressure", "training", "course"
    for group in reversed(groups):
        command = getattr(options, f"{group}_options")(command)
    return anyway_option(command)


@click.command()
@options.input_argument
@options.flow_output_option
@_fit_options
@options.fields_option
@click.pass_obj
def convert(
    started: float,
    physics: dict[str, Any],
    training: dict[str, Any],
    pressure: dict[str, Any],
    course: dict[str, Any],
    **others: Any,
) -> None:
    """Turn snapshots of concentration into velocity and pressure.

    INPUT is a file, a folder or a glob. The flow is written on the input's mesh and times, and the model is kept
    beside it with the extension .hfm.
    """
    convert_files(settings={**physics, **training}, started=started, **pressure, **course, **others)


def convert_files(
    source: str | list[str],
    output: Path,
    *,
    reading: dict[str, Any],
    settings: dict[str, Any],
    fields: Sequence[str] | None,
    anyway: bool = False,
    **keywords: Any,
) -> Model:
    from ...files.writing import check_output, write_series
    from ...model.outputs import as_written
    from ...training.settings import Settings

    Settings.of(**settings)
    # Reading can take long too, so a wrong name or folder is caught before it.
    check_output(output, steps=1)
    claim(output.with_suffix(MODEL_SUFFIX))
    snapshots = hfm_vtk.read(source, **reading)
    check_output(output, snapshots.sources, [snapshots.mesh(0)], len(snapshots))
    model_file, times = output.with_suffix(MODEL_SUFFIX), snapshots.times
    # The model first: if writing the meshes fails, `predict` can do it again without another fit.
    model = fit_to_file(snapshots, model_file, beside=output, **settings, **keywords).anyway(anyway)
    require_passed(model, model_file)
    fields = as_written(fields, model.parameters)
    written = write_series(
        output, times, lambda step: model.sample(snapshots.mesh(step), times[step], fields), snapshots.sources
    )
    say_if_overridden(model)
    click.echo(f"Wrote {written} and {model_file}", err=True)
    return model


@click.command()
@options.input_argument
@options.output_option("The model's file, such as flow.hfm.")
@_fit_options
@click.pass_obj
def fit(
    started: float,
    source: str | list[str],
    output: Path,
    reading: dict[str, Any],
    physics: dict[str, Any],
    training: dict[str, Any],
    pressure: dict[str, Any],
    course: dict[str, Any],
    anyway: bool,
) -> None:
    """Fit a model to snapshots and save it.

    INPUT is a file, a folder or a glob. A file from `hfm-vtk pack` is read without VTK.
    """
    from ...training.settings import Settings

    Settings.of(**physics, **training)
    check_writable(output)
    claim(output)
    snapshots = hfm_vtk.read(source, **reading)
    model = fit_to_file(snapshots, output, **physics, **training, **pressure, **course, started=started).anyway(anyway)
    require_passed(model, output)
    say_if_overridden(model)
    click.echo(f"Wrote {output}", err=True)
