"""What keeps a command from costing another fit its model. Both guards last until the command ends."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...core.atomic import explaining_failure, once_free
from ...core.errors import InputError

if TYPE_CHECKING:
    from ...model.model import Model


def claim(model_file: Path) -> None:
    """Refuse a model's file that a running fit is going to write."""
    # Under torchrun the first rank writes. Asking PyTorch would delay every message about the input by seconds.
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["RANK"] == "0":
        click.get_current_context().with_resource(_locked(model_file))


def save_over(model: Model, path: Path, replaceable: bool) -> None:
    """The file that was there is set aside. It goes only if it is `replaceable` and the command succeeds."""
    click.get_current_context().with_resource(_saved_over(model, path, replaceable))


@contextmanager
def _locked(model_file: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    file = model_file.with_name(f".{model_file.name}.lock")
    lock = FileLock(file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another fit is writing {model_file}. Wait for it, or choose another output name.") from None
    except OSError:  # Some network folders have no locks, which is no reason not to fit.
        pass
    try:
        yield
    finally:
        with suppress(OSError):
            file.unlink()
        lock.release()


@contextmanager
def _saved_over(model: Model, path: Path, replaceable: bool) -> Iterator[None]:
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    with explaining_failure(path):
        once_free(lambda: path.rename(aside))
    try:
        model.save(path)
    except BaseException:
        aside.replace(path)
        raise
    try:
        yield
        if replaceable:
            aside.unlink()
    finally:
        if aside.exists():
            click.echo(f"The earlier {path} is kept as {aside}.", err=True)
