"""A saved model against a simulation or a measurement."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.errors import InputError
from . import options
from .options import described
from .verdict import anyway_option, say_if_overridden, trusted_model

if TYPE_CHECKING:
    from ...model.comparison import Comparison
    from ...model.model import Model


@click.command()
@options.model_argument
@options.paths_argument("REFERENCE")
@options.option_group(
    "arrays",
    velocity_array=described(
        str, "A vector, or components as in u,v.  [default: velocity, U or u,v,w]", metavar="NAME"
    ),
    pressure_array=described(str, "Over density, unless the model has one.  [default: pressure or p]", metavar="NAME"),
    concentration_array=described(str, "[default: a usual name, such as c or dye]", metavar="NAME"),
)
@options.times_option("The time of each of the reference's steps, if it stores none.")
@options.placing_options
@options.json_option
@anyway_option
def compare(
    model_file: Path,
    source: str | list[str],
    arrays: dict[str, str | None],
    times: list[float] | None,
    placing: dict[str, Any],
    as_json: bool,
    anyway: bool,
) -> None:
    """Show a model's errors against a simulation or PIV.

    REFERENCE is a file, a folder or a glob, with point or cell data in the units of the fitted data. Each error is
    the L2 norm of the difference over that of the reference, weighted by cell size. Pressure and concentration have
    each time's mean taken off first.
    """
    names = {option.removesuffix("_array"): name for option, name in arrays.items()}
    model = trusted_model(model_file, anyway)
    result = compare_files(model, source, names, times, **placing)
    say_if_overridden(model)
    facts = {**result.errors, "times": result.times, "coverage": result.coverage}
    click.echo(json.dumps(facts, indent=2) if as_json else result.summary())


def compare_files(
    model: Model,
    source: str | list[str],
    names: Mapping[str, str | None] | None = None,
    times: Sequence[float] | None = None,
    **placing: Any,
) -> Comparison:
    from ...files.sources import read_meshes
    from ...meshes.references import references_in
    from ...model import comparison

    meshes = read_meshes(source, **placing)
    label = source if isinstance(source, str) else f"{source[0]} and the rest"
    step_times = meshes.times if times is None else times
    if step_times is None or len(step_times) != len(meshes):
        raise InputError(f"{label} has {len(meshes)} step(s). Give one time for each with --times.")
    references = (
        reference
        for step, time in enumerate(step_times)
        for reference in references_in(meshes[step], float(time), names or {}, label)
    )
    return comparison.compare(model, references, label)
