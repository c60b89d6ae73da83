"""Running VTK's readers so that a failure is an error, not an empty mesh."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline

from ....core.errors import InputError
from ....meshes.blocks import name_at, named_blocks
from ....meshes.sampling import leaves, shallow_copy
from .. import Step, damaged

_END_BYTES = 4096
# The legacy reader reports a file that stops short with a mere warning.
_FAILURE = re.compile(
    r"^ERROR: .*\n(?:\w+ \(\w+\): )?(.*)|^(?:\w+ \(\w+\): )?((?:Error reading|Unexpected EOF).*)", re.M
)


@contextmanager
def watching(path: Path) -> Iterator[None]:
    """Raise the first failure that VTK logs. Observers would miss those of the readers of pieces."""
    window, verbosity = vtkOutputWindow.GetInstance(), vtkLogger.GetCurrentVerbosityCutoff()
    log = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(log)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    try:
        yield
    finally:
        vtkOutputWindow.SetInstance(window)
        vtkLogger.SetStderrVerbosity(verbosity)
    text = log.GetOutput()
    failure = _FAILURE.search(text.decode(errors="replace") if isinstance(text, bytes) else text)
    if failure:
        raise damaged(path, (failure[1] or failure[2] or "VTK cannot read it")[:500])


def ends(path: Path) -> tuple[bytes, bytes, int]:
    """The first and last bytes of a file, and its size."""
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - _END_BYTES, 0))
        return head, file.read(), size


def run(reader: Any, path: Path) -> Any:
    """What a reader makes of a file, as a data set or as blocks."""
    with watching(path):
        reader.SetFileName(str(path))
        reader.Update()
    return as_mesh(reader.GetOutputDataObject(0), path)


def as_mesh(output: Any, path: Path) -> Any:
    if output is None:
        raise damaged(path, "VTK finds no data set in it")
    if output.IsA("vtkDataSet") or output.IsA("vtkMultiBlockDataSet"):
        return output
    if not output.IsA("vtkCompositeDataSet"):
        raise InputError(f"{path} holds a {output.GetClassName()}, which is not supported. Save it as a mesh.")
    if output.IsA("vtkPartitionedDataSetCollection"):
        members = [
            list(leaves(output.GetPartitionedDataSet(k))) for k in range(output.GetNumberOfPartitionedDataSets())
        ]
        blocks = named_blocks(
            [(name_at(output, k), parts[0] if len(parts) == 1 else blocks_of(parts)) for k, parts in enumerate(members)]
        )
    else:
        blocks = blocks_of(leaves(output))
    blocks.GetFieldData().ShallowCopy(output.GetFieldData())
    return blocks


def blocks_of(meshes: Iterable[Any]) -> vtkMultiBlockDataSet:
    return named_blocks([("", mesh) for mesh in meshes])


def times_of(reader: Any) -> tuple[float, ...]:
    """The times that a reader offers once it has updated its information."""
    return reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()) or ()


def steps_of(reader: Any, path: Path) -> list[Step]:
    """The steps of a reader that has updated its information and follows the pipeline's time."""

    def load(time: float) -> Any:
        with watching(path):
            reader.UpdateTimeStep(time)
        return shallow_copy(as_mesh(reader.GetOutputDataObject(0), path))

    steps = [Step(f"{path} at time {time:g}", partial(load, time), time) for time in times_of(reader)]
    return steps or [Step(str(path), partial(load, 0.0))]
