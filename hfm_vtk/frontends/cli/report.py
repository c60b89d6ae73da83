"""A model's errors and history, on one page."""

from __future__ import annotations

from pathlib import Path

import click

import hfm_vtk

from . import options


@click.command()
@options.model_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The page: .png, .pdf, .svg or .jpg.  [default: NAME-report.png beside the model]",
)
@click.option("--history", type=click.Path(path_type=Path), help="Write the history of the fit to this .csv file too.")
def report(model_file: Path, output: Path | None, history: Path | None) -> None:
    """Draw one page that says how far a model can be trusted.

    It has the expected error, the misfit, the residuals, the Reynolds and Péclet numbers, any warnings, a map of the
    velocity's uncertainty, and the history of the fit. For camera frames it shows the light, the flicker and what was
    left out, and for views each recorded one beside the fitted one.
    """
    output = output or model_file.with_name(f"{model_file.stem}-report.png")
    hfm_vtk.report(model_file, output, history=history)
    click.echo("Wrote " + " and ".join(str(path) for path in (output, history) if path), err=True)
