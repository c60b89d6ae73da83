"""The `hfm-vtk` program. Commands import what they need when they run, so that the help starts at once."""

from __future__ import annotations

import atexit
import gc
import time
from collections.abc import Sequence
from contextlib import redirect_stderr
from typing import Any

import click

from ...core.errors import HFMError
from ..standard_error import forgiving_stderr
from .compare import compare
from .data import info, pack
from .demo import demo
from .fitting import convert, fit
from .plot import plot
from .plugin import plugin
from .predict import predict
from .report import report
from .walls import forces, shear

INTERRUPTED = 130


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # Left to click, Ctrl-C would print a blank line of its own.
            raise click.Abort from None


@click.group(
    cls=Program,
    commands=[convert, info, pack, fit, predict, forces, shear, compare, plot, report, demo, plugin],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="hfm-vtk")
@click.pass_context
def program(context: click.Context) -> None:
    """Velocity and pressure from snapshots of dye, smoke or contrast agent.

    \b
      hfm-vtk convert dye.pvd -o flow.pvd --viscosity 0.01 --diffusivity 0.01

    Everything is in the file's own units. The viscosity is kinematic: a length squared over a time, not Pa s.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the program and return its exit status. Whatever the user can mend is one line on standard error."""
    # Or Python would spend half a second on its way out, searching PyTorch's objects for garbage.
    atexit.register(gc.freeze)
    with redirect_stderr(forgiving_stderr()):
        return _run(arguments)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        # Commands get the program's start as the context's object: --seconds counts from it.
        # On Windows click would expand patterns, quoted ones too. The readers do that themselves.
        status = program.main(
            arguments, "hfm-vtk", standalone_mode=False, windows_expand_args=False, obj=time.monotonic()
        )
        return status or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "hfm-vtk"
        return _fail(f"{error.format_message()} See '{command} --help'.", error.exit_code)
    except click.Abort as error:
        return _fail(str(error) or "Interrupted.", INTERRUPTED)
    except HFMError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.")
    except MemoryError:
        return _fail("Out of memory. Use a smaller mesh, a lower --resolution or fewer snapshots.")


def _fail(message: str, status: int = 1) -> int:
    click.echo("Error: " + " ".join(message.splitlines()), err=True)
    return status
