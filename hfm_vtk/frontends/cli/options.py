"""The arguments and options that several commands share. A new option of `read` or `fit` is one line here."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ...physics.effects import PARAMETERS, SWITCHES
from ...physics.parameters import INFER, Flag, Numbers, Parameter, Vector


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


class NumberList(click.ParamType):
    """Numbers between commas or spaces."""

    name = "numbers"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            numbers = [float(word) for word in _words(value.strip("()[]"))]
        except ValueError:
            numbers = []
        if not numbers or any(map(math.isnan, numbers)):
            self.fail(f"{value!r} is not a list of numbers such as 0.1,0.2.", param, ctx)
        return numbers


def _bounds_or_file(text: str) -> list[float] | str:
    try:
        return NUMBERS.convert(text, None, None)
    except click.BadParameter:
        return text


def _files(text: str) -> dict[str, Any]:
    """An option that may be repeated. Its value is a list, or None."""
    return described(str, text, metavar="FILE", multiple=True, callback=lambda _context, _, paths: list(paths) or None)


NUMBERS = NumberList()
WALL = _files(
    "A no-slip wall: a surface, a curve in 2D, or the outline of a mask. A series of meshes moves. May be repeated."
)
DENSITY = described(float, "The fluid's density. Without it, pressure, shear stress and forces are over density.")

_scale = {
    "pixel_size": described(float, "The distance between the pixels of an image, if its file does not say."),
    "calibration": described(
        str, "In its place, a table of column,row,x,y or a picture of a chequerboard or of dots.", metavar="FILE"
    ),
    "target_spacing": described(float, "In that picture, the side of a square or the distance between dots."),
}
scale_options = option_group("scale", **_scale)
_placing = {
    **_scale,
    "columns": described(str, "A table's columns: x=NAME,y=NAME,time=NAME, or all in order: t,x,y,c.", metavar="NAMES"),
}
placing_options = option_group("placing", **_placing)

reading_options = option_group(
    "reading",
    array=described(str, "The array that holds the concentration, if it is not obvious.", metavar="NAME"),
    dt=described(float, "The time between snapshots, for files that hold no times."),
    t0=described(float, "The time of the first snapshot, with --dt.  [default: 0]"),
    stride=described(int, "Keep every Nth snapshot. --dt stays the time between those of the file.", metavar="N"),
    **_placing,
    channel=described(str, "Of colour frames: red, green, blue, or a number.  [default: their mean]", metavar="NAME"),
    background=described(str, "An image, stack or video without dye.", metavar="FILE"),
    flat_field=described(str, "An image of even dye or of an even screen, to divide by.", metavar="FILE"),
    dark_dye=described(bool, "The dye absorbs light, on a bright ground.", is_flag=True),
    binning=described(int, "Average blocks of N x N pixels.", metavar="N"),
    mask=described(str, "An image that is white where there is fluid.", metavar="FILE"),
    saturation=described(float, "Drop pixels from this count up.  [default: where the sensor clips]", metavar="COUNT"),
    wall=WALL | {"metavar": "FILE|mask"},
    slip_wall=_files("A wall that the fluid slides along, as at the rim of a thin layer. May be repeated."),
    velocity=_files("Measured velocities, at any points and times. They will do without an INPUT. May be repeated."),
    velocity_array=described(str, "Their vector, or components as in u,v.  [default: a usual name]", metavar="NAME"),
    region=described(
        _bounds_or_file, "Keep xmin,xmax,ymin,ymax[,zmin,zmax], or a closed surface or curve.", metavar="BOUNDS|FILE"
    ),
    time_range=described(NUMBERS, "Keep the snapshots from the first time to the second.", metavar="T1,T2"),
    steady=described(bool, "The flow does not change over time. Then one snapshot is enough.", is_flag=True),
    axisymmetric=described(bool, "The frames look through a round vessel or jet, from the side.", is_flag=True),
)

pressure_options = option_group(
    "pressure",
    density=DENSITY,
    pressure_reference=described(NUMBERS, "Where the pressure is 0.  [default: its mean is 0]", metavar="X,Y,Z"),
)


def _option_for(parameter: Parameter) -> dict[str, Any]:
    """Its value stays text, which the parameter itself checks."""
    if isinstance(parameter, Flag):
        return described(bool, parameter.meaning, is_flag=True)
    forms = (
        parameter.forms if isinstance(parameter, Numbers) else ["X,Y,Z" if isinstance(parameter, Vector) else "FLOAT"]
    )
    asked_for = parameter.inferable and parameter.name in SWITCHES
    note = "  [default: inferred]" * (parameter.inferable and not asked_for)
    return described(str, parameter.meaning + note, metavar="|".join(forms + [INFER] * asked_for))


physics_options = option_group("physics", **{name: _option_for(own) for name, own in PARAMETERS.items()})

training_options = option_group(
    "training",
    seconds=described(float, "The time for the whole fit, start-up included."),
    steps=described(int, "The number of training steps. The same steps and seed give the same model."),
    seed=described(int, "The seed of the fit's random numbers.", default=0, show_default=True),
    device=described(str, "cpu, cuda, cuda:1 and so on.  [default: cuda if there is one]", metavar="NAME"),
)


course_options = option_group(
    "course",
    resume=described(bool, "Go on from the checkpoint of a fit that was stopped.", is_flag=True),
    start=described(click.Path(path_type=Path), "A model of the same data, to train further.", metavar="MODEL"),
    checkpoint_every=described(
        float, "The time between checkpoints.", metavar="SECONDS", default=20, show_default=True
    ),
)


def _one_or_many(
    _context: click.Context, _parameter: click.Parameter, paths: tuple[str, ...]
) -> str | list[str] | None:
    return paths[0] if len(paths) == 1 else list(paths) or None


def paths_argument(metavar: str, required: bool = True) -> Callable[..., Any]:
    """A file, a folder or a glob, which the shell may have expanded already."""
    return click.argument("source", metavar=f"{metavar}...", nargs=-1, required=required, callback=_one_or_many)


def _home_expanded(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on a name such as ~draft.pvd)


def output_option(text: str) -> Callable[..., Any]:
    # The shell leaves the ~ in --output=~/flow.pvd alone.
    return click.option("-o", "--output", metavar="FILE", type=_home_expanded, required=True, help=text)


class FieldsOption(click.Option):
    """Reads the table of fields only when it is needed: it loads NumPy, which would slow `hfm-vtk --help`."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        from ...model.outputs import FIELDS, WRITTEN

        return (
            "--fields A,B",
            f"The fields to write: all, or some of {', '.join(FIELDS)}.  [default: {', '.join(WRITTEN)}]",
        )


def _parse_fields(text: str | None, on_wall: bool) -> tuple[str, ...] | None:
    """The names, or None for all that the mesh has."""
    from ...model.outputs import WRITTEN, choose_fields

    if text is None:
        return WRITTEN
    if not _words(text):
        raise click.BadParameter("Name at least one field, as in velocity,pressure.")
    return None if text == "all" else choose_fields(_words(text), on_wall)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def times_option(text: str) -> Callable[..., Any]:
    return click.option("--times", metavar="T1,T2", type=NUMBERS, help=text)


input_argument = paths_argument("[INPUT]", required=False)  # measured velocities can stand alone
model_argument = click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
flow_output_option = output_option("The flow's file: .pvd, .vtu, .vti, .vtkhdf, .xdmf, .nc, .mat, .npz or .csv.")
stress_viscosity_option = click.option(
    "--viscosity", type=float, help="The kinematic viscosity for viscous stresses, if the fit had to infer it."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
fields_option = click.option("--fields", cls=FieldsOption, callback=lambda _, __, text: _parse_fields(text, False))
wall_fields_option = click.option("--fields", cls=FieldsOption, callback=lambda _, __, text: _parse_fields(text, True))
