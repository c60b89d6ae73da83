"""The ParaView plugin's command."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...core.errors import InputError

if TYPE_CHECKING:
    from ..paraview.installation.applications import ParaView


@click.command()
@click.option("--check", is_flag=True, help="Run a small fit in pvpython, and say what to mend.")
@click.option("--remove", is_flag=True, help="Undo the installation.")
@click.option("--path", "print_path", is_flag=True, help="Print the path of the plugin's file and nothing else.")
@click.option(
    "--paraview",
    "chosen",
    type=click.Path(exists=True, path_type=Path),
    help="The paraview program or its folder. By default every one on the PATH or in a usual place.",
)
def plugin(check: bool, remove: bool, print_path: bool, chosen: Path | None) -> None:
    """Install the plugin, so that ParaView loads it at its start.

    Close ParaView first: it writes its settings back when it ends. Only your own files change.
    """
    from ..paraview.install import plugin_path, remember_python
    from ..paraview.installation import installer
    from ..paraview.installation.applications import find_paraviews

    if check + remove + print_path > 1:
        raise click.UsageError("Give only one of --check, --remove and --path.")
    if not (check or remove):
        remember_python()
    if print_path:
        click.echo(plugin_path())
        return
    found = find_paraviews(chosen)
    if remove:
        lines = installer.remove_from_settings() + _for_each(found, installer.remove_mend)
        click.echo("\n".join(lines) or "The plugin was not installed.")
    elif not found:
        raise InputError("Cannot find ParaView. Install it, or give its program or folder with --paraview.")
    elif check:
        click.echo("\n".join(_for_each(found, installer.check)))
    else:
        click.echo("\n".join(_for_each(found, installer.install)))
        click.echo("If ParaView is open, close it and run this again. To try the set-up: hfm-vtk plugin --check")


def _for_each(found: list[ParaView], action: Callable[[ParaView], list[str]]) -> list[str]:
    """The action's lines for every ParaView. One that fails is an error only if all do: old ones often lie about."""
    lines, problems = [], []
    for paraview in found:
        try:
            lines += action(paraview)
        except InputError as error:
            problems.append(str(error))
    if problems and len(problems) == len(found):
        raise InputError(" ".join(problems))
    for problem in problems:
        click.echo(f"Warning: {problem}", err=True)
    return lines
