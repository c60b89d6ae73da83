"""How the commands obey a model's verdict, and say so where it was overridden."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

import hfm_vtk

from ...core.errors import UntrustedModel

if TYPE_CHECKING:
    from ...model.model import Model

anyway_option = click.option(
    "--anyway", is_flag=True, help="Give the fields even if the fit failed its checks, and where they are not valid."
)


def trusted_model(path: Path, anyway: bool) -> Model:
    model = hfm_vtk.load(path, anyway=anyway)
    model.require_trusted()
    return model


def require_passed(model: Model, path: Path) -> None:
    """For a fit that has just been saved."""
    if model.verdict.failure and not model.unchecked:
        raise UntrustedModel(
            f"{model.verdict.failure} (The model is kept as {path}; predict --anyway writes its flow regardless.)"
        )


def say_if_overridden(model: Model) -> None:
    if model.unchecked and model.verdict.failure:
        click.echo(f"Warning: given only for --anyway. The fit failed its checks. {model.verdict.failure}", err=True)
    elif model.unchecked and model.verdict.valid_share < 1:
        click.echo("Warning: --anyway includes places or times at which the flow is not valid.", err=True)
