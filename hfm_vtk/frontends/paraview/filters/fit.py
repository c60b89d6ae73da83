"""The filter that fits a flow to its input, and shows it there."""

from __future__ import annotations

import textwrap
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkTable
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

import hfm_vtk

from ....core.errors import HFMError
from ....data.times import Clock
from .. import ranks
from ..messages import in_panel_words
from ..panels import AUTOMATIC, FIT_SETTINGS
from ..properties import given_settings
from . import window
from .algorithm import OFFERED, FlowAlgorithm, give_type, publish_times, published_times, wanted_time
from .upstream import Upstream

if TYPE_CHECKING:
    from ..background.fit_keeper import FitKeeper

_FLOW, _STATUS = 0, 1  # the output ports


class FitFilter(FlowAlgorithm):
    title = "HFM Fit"

    def __init__(self) -> None:
        super().__init__(inputs=2, outputs=2)
        self._settled_for: object = None  # the inputs' version and the options that the keeper last heard of
        self._pressed: str | None = None  # a button that asks for a fit
        self._polled = False
        self._shown: object = None  # the model in the output
        self._recolour, self._never_coloured = False, True
        self._retimed = False
        self._time: float | None = None

    @cached_property
    def _keeper(self) -> FitKeeper:
        from ..background.fit_keeper import FitKeeper  # Not at the top: ParaView loads this module as it starts.

        keeper = FitKeeper(self.voice)
        # VTK keeps a deleted filter's attributes for a while, and the fit would run on.
        self.AddObserver("DeleteEvent", lambda *_: keeper.drop())  # type: ignore[arg-type]
        return keeper

    def SetArray(self, _index: int, _port: int, _connection: int, association: int, name: str | None) -> None:
        self.SetOption("Array", (None if name == AUTOMATIC else name, association))

    def Stop(self) -> None:
        if self._keeper.training is not None:
            self._keeper.training.stop()

    def FitAgain(self) -> None:
        self._pressed = "again"
        self.Modified()

    def Resume(self) -> None:
        self._pressed = "resume"
        self.Modified()

    def GetNeedsUpdate(self) -> bool:
        """ParaView's window asks this several times a second."""
        self._polled = True
        recolour = window.in_window() and self._tend_window()
        if news := self._keeper.poll():
            self.Modified()
        return news or recolour or self._pressed is not None

    def FillInputPortInformation(self, port: int, information: Any) -> int:
        information.Set(vtkAlgorithm.INPUT_IS_OPTIONAL(), int(port > 0))
        return super().FillInputPortInformation(port, information)

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        give_type(outputs, vtkDataObject.GetData(inputs[0]), _FLOW)
        give_type(outputs, vtkTable(), _STATUS)
        return 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        for port in (_FLOW, _STATUS):
            publish_times(outputs.GetInformationObject(port), self._flow_times())
        return 1

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        asked = outputs.GetInformationObject(max(request.Get(Pipeline.FROM_OUTPUT_PORT()), 0))
        self._time, input_times = wanted_time(asked), self._input_times()
        if self._time is not None and input_times:
            time = float(np.interp(self._time, self._flow_times(), input_times))
            inputs[0].GetInformationObject(0).Set(Pipeline.UPDATE_TIME_STEP(), time)
        return 1

    def fill(self, output: Any, outputs: Any) -> None:
        from ....meshes.sampling import with_fields

        upstream, keeper = Upstream(self), self._keeper
        if self._pressed or self._settled_for != (upstream.version(), self.options):
            with upstream.borrowed():
                self._lead(upstream) if ranks.is_first() else self._follow(upstream)
            self._pressed, self._settled_for = None, (upstream.version(), dict(self.options))
        _show_text(vtkDataObject.GetData(outputs, _STATUS), self._status())
        mesh = self.GetInputDataObject(0, 0)
        if keeper.error is not None:
            output.Initialize()
        elif keeper.model is not None:
            live = keeper.training is not None or not keeper.model.record["finished"]
            self.show_flow(output, keeper.model, mesh, self._time, live)
            # A fit that was found again is there on Apply, or comes with a state file's own colours.
            self._recolour |= keeper.model is not self._shown and keeper.has_trained
            self._shown = keeper.model
        else:
            # The arrays are there from the start, so that the view and later filters can be set up meanwhile.
            output.ShallowCopy(with_fields(mesh, lambda points: _unknown(self.fields(), len(points))))

    def _lead(self, upstream: Upstream) -> None:
        keeper, watched = self._keeper, self._is_watched()
        try:
            self._request_fit(upstream, watched)
            while keeper.training is not None and not watched:
                upstream.pause()
                keeper.poll()
        except HFMError as error:
            keeper.fail(error)
        except BaseException:  # Ctrl-C in a script
            keeper.drop()
            raise
        finally:
            upstream.release(str(keeper.store.path) if keeper.store and not keeper.error else None)

    def _follow(self, upstream: Upstream) -> None:
        file = upstream.follow()
        self._keeper.model, self._keeper.error = (hfm_vtk.load(file), None) if file else (None, HFMError())

    def _request_fit(self, upstream: Upstream, watched: bool) -> None:
        from ....training.settings import Settings
        from .collecting import Selection, collect

        settings = given_settings(FIT_SETTINGS, self.options)
        Settings.of(**settings)
        array, association = self.options.get("Array", (None, None))
        at_points = array is not None and association == vtkDataObject.FIELD_ASSOCIATION_POINTS
        steady, slip = (bool(self.options.get(name)) for name in ("Steady", "Slip"))
        selection = Selection(
            array, at_points, self._input_times(), self._dt(), steady, slip, self.options.get("VelocityArray")
        )
        snapshots = collect(upstream, selection)
        self.whole_views = snapshots.views
        self._keeper.want(snapshots, settings, self.path("ModelFile"), watched, self._pressed)

    def _tend_window(self) -> bool:
        """Whether the view has changed."""
        if self._settled_for is not None and self._retimed != (self._dt() is not None):
            self._retimed = not self._retimed
            window.ignore_times(list(Upstream(self).producers()), self._retimed)
        if not self._recolour:
            return False
        first, self._recolour, self._never_coloured = self._never_coloured, False, False
        window.follow_flow(self, OFFERED, first and bool(self.GetFields().ArrayIsEnabled("velocity")))
        return True

    def _is_watched(self) -> bool:
        """Whether a window will ask for news. It asks only the first rank, so several must wait for the fit."""
        return ranks.count() == 1 and (window.in_window() or self._polled)

    def _dt(self) -> float | None:
        return self.options.get("TimeStep") or None

    def _input_times(self) -> list[float]:
        return published_times(self.GetInputInformation(0, 0))

    def _flow_times(self) -> list[float]:
        """The input's times on the user's clock, which Particle Tracer needs to move at the right speed."""
        times = self._input_times()
        try:
            return Clock(self._dt()).schedule(times, [""] * len(times), lambda *_: True)[1].tolist()
        except HFMError:  # The fit reports it.
            return times

    def _status(self) -> str:
        keeper = self._keeper
        if keeper.error is not None:
            return textwrap.fill(f"{self.title}: {in_panel_words(keeper.error)}", 60)
        if keeper.model is None or (keeper.training is not None and keeper.training.model is None):
            return "Fitting: starting"
        facts, verdict = keeper.model.record, keeper.model.verdict
        progress = f"{facts['done']:.0%}, misfit {facts['misfit']:.1%}"
        if keeper.training is not None:
            return f"Fitting: {progress}"
        outcome = f"Fitted: misfit {facts['misfit']:.1%}" if facts["finished"] else f"Stopped: {progress}"
        if facts["expected_error"] is not None:
            outcome += f", expected error {facts['expected_error']:.1%}"
        notes = [outcome, *facts["warnings"]]
        if facts["finished"] and verdict.failure:
            notes = [outcome, f"The fit failed its checks. {verdict.failure}"]
        elif facts["finished"]:
            notes[0] += f", {verdict.valid_share:.0%} valid"
        return "\n".join(textwrap.fill(in_panel_words(note), 60) for note in notes)


def _unknown(fields: list[str], count: int) -> dict[str, np.ndarray]:
    return {
        name: np.zeros(count, np.uint8) if name == "valid" else np.full((count, *OFFERED[name].shape), np.nan)
        for name in fields
    }


def _show_text(table: Any, text: str) -> None:
    column = vtkStringArray()
    column.SetName("Status")
    column.InsertNextValue(text)
    table.Initialize()
    table.AddColumn(column)
