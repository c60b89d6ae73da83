"""The ParaView plugin's command."""

from __future__ import annotations

import click


@click.command()
@click.option("--path", "print_path", is_flag=True, help="Print the path of the plugin's file and nothing else.")
def plugin(print_path: bool) -> None:
    """Find the ParaView plugin."""
    from ..paraview.install import plugin_path, remember_python

    remember_python()

    if print_path:
        click.echo(plugin_path())
    else:
        click.echo(f"In ParaView choose Tools > Manage Plugins > Load New, and open {plugin_path()}")
