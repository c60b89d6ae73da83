"""Writing results in the format that the extension names, a step at a time, and all or nothing."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ..core.atomic import check_writable, explaining_failure, once_free
from ..core.errors import InputError
from .writers.format import Format

PathLike = str | os.PathLike[str]

WRITERS = {
    ".pvd": "pvd",
    ".vtu": "numbered",
    ".vti": "numbered",
    ".vtkhdf": "vtkhdf",
    ".hdf": "vtkhdf",
    ".xdmf": "xdmf",
    ".xmf": "xdmf",
    ".npz": "npz",
    ".csv": "csv",
    ".nc": "netcdf",
    ".mat": "matlab",
}


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), meshes: Any = None, steps: int | None = None) -> None:
    """Raise what `write_series` would, as far as that can be known before the results are.

    `meshes` is a sequence of the meshes to write on, of which the first is looked at. With `steps` unknown,
    every file that some number of steps would need must be free.
    """
    output = _format_of(path, steps)
    with explaining_failure(output.path):
        _check_files(output, inputs)
        with _scratch_folder(output.path):
            pass
    if meshes is not None and len(meshes):
        output.prepare(meshes[0])


def write_series(
    path: PathLike, times: Sequence[float] | np.ndarray, mesh_at: Callable[[int], Any], inputs: Iterable[PathLike] = ()
) -> Path:
    """Write `mesh_at(k)` as the step at `times[k]`, in order of time. Returns the file to open."""
    inputs = list(inputs)
    order = _order_of(times)
    check_output(path, inputs, steps=len(order))
    output = _format_of(path, len(order))
    with explaining_failure(output.path), _scratch_folder(output.path) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        old.mkdir()
        output.write(new, ((float(times[k]), output.prepare(mesh_at(k))) for k in order))
        # Writing may have taken long enough for the folder to change.
        _publish(output, new, old, _check_files(output, inputs))
    return output.main


def _format_of(path: PathLike, steps: int | None) -> Format:
    path = Path(path).expanduser()
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell the format of the output {path}. End its name in one of {', '.join(WRITERS)}.")
    return import_module(f".writers.{WRITERS[path.suffix.lower()]}", __package__).Writer(path, steps)


def _order_of(times: Sequence[float] | np.ndarray) -> list[int]:
    if len(times) == 0 or not np.isfinite(times).all() or len(np.unique(times)) < len(times):
        raise InputError("The times to write must be one or more finite numbers, each given once.")
    return np.argsort(times).tolist()


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """Beside the output, so that publishing is a matter of renaming."""
    folder = path.with_name(f".hfm-vtk-{uuid4().hex[:8]}.part")
    # Not with tempfile: its folders are the owner's alone, and on Windows so is all that is made in them.
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _check_files(output: Format, inputs: Iterable[PathLike]) -> list[Path]:
    """The existing files that the new result replaces, once it is sure that all of them may go."""
    check_writable(output.main)
    replaced = output.replaced_files()
    # Looked up by identity, since both the inputs and an earlier result may be thousands of files.
    read = {_identity(Path(source)): source for source in inputs if Path(source).exists()}
    for file in replaced:
        check_writable(file, [read[_identity(file)]] if file.exists() and _identity(file) in read else [])
        if file != output.path and not output.wrote(file):
            raise InputError(
                f"Writing {output.path} would overwrite {file}, which is not part of an earlier result of that name. "
                "Move it, or choose another output name."
            )
    return replaced


def _identity(file: Path) -> tuple[int, int]:
    """The same for every spelling of a file's path, links and letter case included."""
    status = file.stat()
    return status.st_dev, status.st_ino


def _publish(output: Format, new: Path, old: Path, replaced: list[Path]) -> None:
    """Swap the earlier result for the files under `new`, and swap it back if that is cut short."""
    folder = output.path.parent
    written = [(file, folder / file.relative_to(new)) for file in new.rglob("*") if file.is_file()]
    for file, _ in written:
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
    if len(written) == 1 and set(replaced) <= {output.main}:
        once_free(partial(written[0][0].replace, output.main))
        return
    # The index goes first and comes last, so that not even a kill leaves one that names a mix of results.
    moves = [(file, old / str(k)) for k, file in enumerate(sorted(replaced, key=lambda file: file != output.main))]
    moves += sorted(written, key=lambda move: move[1] == output.main)
    new_folders = {target.parent for _, target in written if not target.parent.exists()}
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            begun.append((source, target))
            once_free(partial(source.replace, target))
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        for made in new_folders:
            with suppress(OSError):
                made.rmdir()
        raise
