"""The arguments and options that several commands share. A new option of `read` or `fit` is one line here."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def option_group(keyword: str, **options: dict[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add an option for each name. The command gets their values as one dict, its parameter `keyword`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def gathered(*arguments: Any, **values: Any) -> None:
            group = {name: values.pop(name) for name in options}
            command(*arguments, **values, **{keyword: group})

        decorated: Callable[..., None] = gathered
        for name, attributes in reversed(options.items()):
            decorated = click.option("--" + name.replace("_", "-"), **attributes)(decorated)
        return decorated

    return decorate


def described(kind: Any, text: str, **attributes: Any) -> dict[str, Any]:
    return {"type": kind, "help": text, **attributes}


reading_options = option_group(
    "reading",
    array=described(str, "The array that holds the concentration, if it is not obvious.", metavar="NAME"),
    dt=described(float, "The time between snapshots, for files that hold no times."),
    t0=described(float, "The time of the first snapshot, with --dt.  [default: 0]"),
    pixel_size=described(float, "The distance between the pixels of an image."),
)

fluid_options = option_group(
    "fluid",
    viscosity=described(
        float,
        "Kinematic viscosity in the file's units, length^2/time, not Pa s. Water: 1e-6 in m and s, 1 in mm and s.",
        required=True,
    ),
    diffusivity=described(float, "The tracer's diffusivity in the file's units, length^2/time.", required=True),
)

training_options = option_group(
    "training",
    seconds=described(float, "The time for the whole fit, start-up included."),
    steps=described(int, "The number of training steps. The same steps and seed give the same model."),
    seed=described(int, "The seed of the fit's random numbers.", default=0, show_default=True),
    device=described(str, "cpu, cuda, cuda:1 and so on.  [default: cuda if there is one]", metavar="NAME"),
)


def _one_or_many(_context: click.Context, _parameter: click.Parameter, paths: tuple[str, ...]) -> str | list[str]:
    return paths[0] if len(paths) == 1 else list(paths)


def paths_argument(metavar: str) -> Callable[..., Any]:
    """A file, a folder or a glob, which the shell may have expanded already."""
    return click.argument("source", metavar=f"{metavar}...", nargs=-1, required=True, callback=_one_or_many)


def _home_expanded(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on a name such as ~draft.pvd)


def output_option(text: str) -> Callable[..., Any]:
    # The shell leaves the ~ in --output=~/flow.pvd alone.
    return click.option("-o", "--output", metavar="FILE", type=_home_expanded, required=True, help=text)


class FieldsOption(click.Option):
    """Reads the table of fields only when it is needed: it loads NumPy, which would slow `hfm-vtk --help`."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        from ...core.fields import FIELDS, WRITTEN

        return (
            "--fields A,B",
            f"The fields to write: all, or some of {', '.join(FIELDS)}.  [default: {', '.join(WRITTEN)}]",
        )


def _parse_fields(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[str, ...]:
    from ...core.fields import WRITTEN, choose_fields

    if text is None:
        return WRITTEN
    if not _words(text):
        raise click.BadParameter("Name at least one field, as in velocity,pressure.")
    return choose_fields(None if text == "all" else _words(text))


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _parse_times(_context: click.Context, _parameter: click.Parameter, text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        times = [float(word) for word in _words(text)]
    except ValueError:
        times = []
    if not times or not all(map(math.isfinite, times)):
        raise click.BadParameter(f"{text!r} is not a list of numbers such as 0.1,0.2.")
    return times


def times_option(text: str) -> Callable[..., Any]:
    return click.option("--times", metavar="T1,T2", callback=_parse_times, help=text)


input_argument = paths_argument("INPUT")
model_argument = click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
flow_output_option = output_option("The flow's file: .pvd, .vtu, .vti, .vtkhdf, .xdmf, .npz or .csv.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
fields_option = click.option("--fields", cls=FieldsOption, callback=_parse_fields)
