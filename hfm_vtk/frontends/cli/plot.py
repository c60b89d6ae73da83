"""A picture or a film of a model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import hfm_vtk

from . import options
from .verdict import anyway_option, say_if_overridden, trusted_model


@click.command()
@options.model_argument
@options.input_argument
@options.output_option("A figure (.png, .pdf, .svg, .jpg) or a film (.gif, .mp4).")
@click.option("--time", type=float, help="The time of a figure.  [default: the middle snapshot's]")
@options.times_option("The times of a film's frames.  [default: up to 120 over the model's span]")
@click.option("--fps", type=float, help="A film's frames a second.  [default: 12]")
@click.option(
    "--field",
    metavar="NAME",
    default="velocity",
    show_default=True,
    help="What colours the flow: velocity, pressure, vorticity, q_criterion or velocity_uncertainty.",
)
@click.option("--through", metavar="X,Y,Z", type=options.NUMBERS, help="In 3D, where the three planes meet.")
@options.reading_options
@anyway_option
def plot(
    model_file: Path,
    source: str | list[str] | None,
    output: Path,
    time: float | None,
    times: list[float] | None,
    fps: float | None,
    reading: dict[str, Any],
    anyway: bool,
    **looks: Any,
) -> None:
    """Draw the dye beside the flow, and each recorded view beside the fitted one.

    With the fit's INPUT, and the options that it was read with, the measured dye is shown in place of the fitted dye.
    """
    from ..plots.picture_files import FILMS, PICTURES, checked_path

    is_film = checked_path(output, PICTURES + FILMS, [model_file]).suffix.lower() in FILMS
    if is_film and time is not None:
        raise click.UsageError("--time is for a figure. Give a film --times, or end the name with .png.")
    if not is_film and (times is not None or fps is not None):
        raise click.UsageError("--times and --fps are for a film. Give a figure --time, or end the name with .mp4.")
    if source is None and (given := [name for name, own in reading.items() if own is not None and own is not False]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} says how to read an INPUT. Give one, or leave it out.")
    model = trusted_model(model_file, anyway)
    looks["snapshots"] = None if source is None else hfm_vtk.read(source, **reading)
    if is_film:
        looks |= {} if fps is None else {"fps": fps}
        hfm_vtk.animate(model, output, times=times, **looks)
    else:
        hfm_vtk.plot(model, output, time=time, **looks)
    say_if_overridden(model)
    click.echo(f"Wrote {output}", err=True)
