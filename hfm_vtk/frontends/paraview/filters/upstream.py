"""Asking the pipeline for a whole input at any time, while a filter runs."""

from __future__ import annotations

import time as clock
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from .. import ranks
from .algorithm import published_times

_PAUSE = 0.1


class Upstream:
    """The first rank leads: it calls `whole` and `pause`, then `release`. The others call `follow`.

    Unlike a CONTINUE_EXECUTING loop this gives steps in any order, so `Snapshots` need not hold them all.
    """

    def __init__(self, algorithm: Any) -> None:
        self._algorithm = algorithm

    def version(self) -> list[int]:
        """Changes when an input or anything before it does, but not with the time."""
        algorithm = self._algorithm
        ports = [port for port in range(algorithm.GetNumberOfInputPorts()) if self.has(port)]
        return [algorithm.GetInputExecutive(port, 0).GetPipelineMTime() for port in ports]

    def has(self, port: int) -> bool:
        return bool(self._algorithm.GetNumberOfInputConnections(port))

    def times(self, port: int) -> list[float]:
        return published_times(self._algorithm.GetInputInformation(port, 0))

    def producers(self) -> Iterator[Any]:
        """The filters and the source before the first input, nearest first."""
        algorithm = self._algorithm
        while algorithm.GetNumberOfInputPorts() and algorithm.GetNumberOfInputConnections(0):
            algorithm = algorithm.GetInputAlgorithm(0, 0)
            if not algorithm.IsA("vtkPVPostFilter"):  # ParaView puts one after every filter.
                yield algorithm

    def ancestors(self) -> Iterator[Any]:
        """All that the first input is made from, through any input of the filters before it."""
        waiting, seen = [self._algorithm.GetInputAlgorithm(0, 0)], set()
        while waiting:
            if (algorithm := waiting.pop()) not in seen:
                seen.add(algorithm)
                yield algorithm
                for port in range(algorithm.GetNumberOfInputPorts()):
                    connections = range(algorithm.GetNumberOfInputConnections(port))
                    waiting += [algorithm.GetInputAlgorithm(port, index) for index in connections]

    def whole(self, port: int, time: float | None = None) -> Any:
        """The input's data, good until the next call."""
        ranks.shared(["whole", port, time])
        return self._gather(port, time)

    def pause(self) -> None:
        # A rank that waits inside MPI spins, and would take a core from the fit.
        ranks.shared(["pause"])
        clock.sleep(_PAUSE)

    def release(self, result: Any = None) -> None:
        ranks.shared(["release", result])

    def follow(self) -> Any:
        """Do as the first rank says, and return its result."""
        while (order := ranks.shared())[0] != "release":
            if order[0] == "whole":
                self._gather(*order[1:])
            else:
                clock.sleep(_PAUSE)
        return order[1]

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Afterwards the first input holds the time and the piece that it held before. Every rank must enter."""
        information = self._algorithm.GetInputInformation(0, 0)
        keys = Pipeline.UPDATE_TIME_STEP(), Pipeline.UPDATE_PIECE_NUMBER(), Pipeline.UPDATE_NUMBER_OF_PIECES()
        before = information.NewInstance()
        for key in keys:
            before.CopyEntry(information, key)
        if not before.Has(keys[0]) and information.Has(Pipeline.TIME_RANGE()):
            before.Set(keys[0], information.Get(Pipeline.TIME_RANGE())[0])
        try:
            yield
        finally:
            for key in keys:
                information.CopyEntry(before, key)
            self._update(0)

    def _gather(self, port: int, time: float | None) -> Any:
        information = self._algorithm.GetInputInformation(port, 0)
        if time is not None:
            information.Set(Pipeline.UPDATE_TIME_STEP(), time)
        # With one piece the first rank gets the very data of a serial run. Sources that split by rank still do.
        information.Set(Pipeline.UPDATE_PIECE_NUMBER(), ranks.own())
        information.Set(Pipeline.UPDATE_NUMBER_OF_PIECES(), 1)
        return ranks.gathered(self._update(port))

    def _update(self, port: int) -> Any:
        algorithm = self._algorithm
        algorithm.GetInputExecutive(port, 0).Update(algorithm.GetInputConnection(port, 0).GetIndex())
        return algorithm.GetInputDataObject(port, 0)
