"""The commands that look at data without fitting it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

import hfm_vtk

from ...core.atomic import check_writable
from ...core.errors import InputError
from . import options
from .fitting import MODEL_SUFFIX


@click.command()
@options.input_argument
@options.reading_options
@options.json_option
def info(source: str | list[str], reading: dict[str, Any], as_json: bool) -> None:
    """Show what was read, or what a model holds.

    INPUT is a file, a folder or a glob of snapshots, or a model.
    """
    model = _model_in(source) if isinstance(source, str) else None
    if model is not None:
        click.echo(json.dumps(model.describe(), indent=2) if as_json else model.summary())
    else:
        facts = hfm_vtk.read(source, **reading).describe()
        click.echo(json.dumps(facts, indent=2) if as_json else _as_table(facts))


def _model_in(name: str) -> hfm_vtk.Model | None:
    """A model may have any name, but what has a model's extension must be one."""
    try:
        return hfm_vtk.load(name)
    except InputError:
        if name.lower().endswith(MODEL_SUFFIX):
            raise
        return None


def _as_table(facts: dict[str, Any]) -> str:
    rows = {name.replace("_", " "): _in_words(value) for name, value in facts.items() if value is not None}
    width = max(map(len, rows)) + 2
    return "\n".join(name.ljust(width) + text for name, text in rows.items())


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_in_words(part)}" for name, part in value.items())
    if isinstance(value, list) and isinstance(value[0], str):
        return "; ".join(value)
    if isinstance(value, list) and isinstance(value[0], list):
        return _in_words(dict(zip("xyz", value)))
    if isinstance(value, list):
        words = map(_in_words, value)
        return " to ".join(words) if len(value) == 2 else f"({', '.join(words)})"
    return f"{value:.9g}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)


@click.command()
@options.input_argument
@options.output_option("The packed file, such as cloud.npz.")
@options.reading_options
def pack(source: str | list[str], output: Path, reading: dict[str, Any]) -> None:
    """Put snapshots, their region, walls and measured velocities in one file that needs no VTK.

    INPUT is a file, a folder or a glob. Take the result to a machine that has only PyTorch, and give it to `fit`.
    """
    from ...files.packed import write_packed

    check_writable(output)
    snapshots = hfm_vtk.read(source, **reading)
    write_packed(output, snapshots)
    click.echo(f"Wrote {output}", err=True)
