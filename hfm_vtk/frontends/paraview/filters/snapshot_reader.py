"""Frames, views, tables and packed clouds as a time series. `hfm-vtk pack` reads them, with its own libraries."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkPolyData

import hfm_vtk

from ....core.errors import HFMError, InputError
from ..panels import READING_SETTINGS
from ..properties import given_settings
from .algorithm import Algorithm, describe_image, give_type, publish_times, wanted_time

if TYPE_CHECKING:
    from ....data.snapshots import Snapshots
    from ..background.program import Program

_PACKED = "snapshots.npz"


class _Opened(NamedTuple):
    program: Program  # whose folder holds the packed cloud
    snapshots: Snapshots
    blank: Any


class SnapshotReader(Algorithm):
    title = "HFM Snapshot Reader"

    def __init__(self) -> None:
        super().__init__(inputs=0)
        self._names: list[str] = []
        self._opened: _Opened | HFMError = HFMError()
        self._opened_at = 0

    def ClearFileNames(self) -> None:
        self._names = []
        self.Modified()

    def AddFileName(self, name: str | None) -> None:
        self._names += [name] if name else []
        self.Modified()

    def packed(self) -> Path:
        return self._current().program.folder / _PACKED

    def snapshots(self) -> Snapshots:
        return self._current().snapshots

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        try:
            give_type(outputs, self._current().blank)
        except HFMError:  # RequestData reports it: before Apply, the panel has not been filled in.
            give_type(outputs, vtkPolyData())
        return 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        with suppress(HFMError):
            _, snapshots, blank = self._current()
            publish_times(outputs.GetInformationObject(0), snapshots.times)
            if blank.IsA("vtkImageData"):
                describe_image(outputs.GetInformationObject(0), blank)
        return 1

    def fill(self, output: Any, outputs: Any) -> None:
        from .cloud_mesh import draw_on

        _, snapshots, blank = self._current()
        time = wanted_time(outputs.GetInformationObject(0))
        snapshot = snapshots[0 if time is None else int(abs(snapshots.times - time).argmin())]
        draw_on(output, blank, snapshot, snapshots.array)
        output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), snapshot.time)

    def _current(self) -> _Opened:
        if self._opened_at != self.GetMTime():
            self._opened_at = self.GetMTime()
            try:
                self._opened = self._open()
            except HFMError as error:
                self._opened = error
        if isinstance(self._opened, HFMError):
            raise self._opened
        return self._opened

    def _open(self) -> _Opened:
        from ..background.program import Program
        from .cloud_mesh import blank_mesh

        if not self._names:
            raise InputError("No file is chosen. Set File Names.")
        program = Program()
        packed = program.folder / _PACKED
        program.start(["pack", *self._names], {"output": packed, **given_settings(READING_SETTINGS, self.options)})
        program.wait()
        snapshots = hfm_vtk.read(packed)
        return _Opened(program, snapshots, blank_mesh(snapshots))
