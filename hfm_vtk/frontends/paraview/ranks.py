"""MPI ranks, of which ParaView usually has one."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet
from vtkmodules.vtkParallelCore import vtkMultiProcessController

_TAG = 7301


def _controller() -> Any:
    return vtkMultiProcessController.GetGlobalController()


def count() -> int:
    return _controller().GetNumberOfProcesses() if _controller() else 1


def own() -> int:
    return _controller().GetLocalProcessId() if _controller() else 0


def is_first() -> bool:
    return own() == 0


def shared(value: Any = None) -> Any:
    """The first rank's value, through JSON. Every rank must call this."""
    if count() == 1:
        return value
    text = numpy_to_vtk(np.frombuffer(json.dumps(value).encode(), np.uint8), deep=True)
    _controller().Broadcast(text, 0)
    return json.loads(vtk_to_numpy(text).tobytes())


def gathered(mesh: Any) -> Any:
    """On the first rank, its mesh and those of the others that are no copy of it. Every rank must call this."""
    from ...meshes.sampling import leaves

    if count() == 1:
        return mesh
    parts = [part for part in leaves(mesh) if part.GetNumberOfPoints()]
    outline = [[part.GetNumberOfPoints(), part.GetNumberOfCells(), *part.GetBounds()] for part in parts]
    is_copy = shared(outline) == outline
    if not is_first():
        _controller().Send(_as_blocks([] if is_copy else parts), 0, _TAG)
        return mesh
    others = [part for rank in range(1, count()) for part in leaves(_controller().ReceiveDataObject(rank, _TAG))]
    return _as_blocks(parts + others) if others else mesh


def _as_blocks(parts: list[Any]) -> Any:
    blocks = vtkMultiBlockDataSet()
    for index, part in enumerate(parts):
        blocks.SetBlock(index, part)
    return blocks
