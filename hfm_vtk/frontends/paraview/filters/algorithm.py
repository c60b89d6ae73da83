"""What the plugin's filters and readers share."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonCore import vtkCommand, vtkDataArraySelection
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ....core.errors import HFMError, InputError
from ....model.outputs import FIELDS, WALL_SHEAR
from ..messages import Voice

if TYPE_CHECKING:
    import numpy as np

    from ....data.views import View
    from ....model.model import Model

OFFERED = {**FIELDS, WALL_SHEAR.name: WALL_SHEAR}


class Algorithm(VTKPythonAlgorithmBase):
    """Keeps the panel's values by name, and turns an error into a message and an empty output."""

    title: str

    def __init__(self, inputs: int, outputs: int = 1, output_type: str = "vtkDataObject") -> None:
        # Only a filter that declares vtkDataObject is given a multiblock whole.
        super().__init__(nInputPorts=inputs, inputType="vtkDataObject", nOutputPorts=outputs, outputType=output_type)
        self.options: dict[str, Any] = {}
        self.voice = Voice(self.title)

    def SetOption(self, name: str, *values: Any) -> None:
        value = values[0] if len(values) == 1 else values
        if name not in self.options or self.options[name] != value:
            self.options[name] = value
            self.Modified()

    def Reload(self) -> None:
        self.Modified()

    def path(self, option: str) -> Path | None:
        name = self.options.get(option)
        # ParaView passes an unset file chooser as "None".
        return Path(name).expanduser() if name and name != "None" else None

    def as_asked(self, model: Model) -> Model:
        """With the panel's pressure and overrides."""
        model = model.anyway(bool(self.options["Anyway"])).with_viscosity(self.options["StressViscosity"] or None)
        if self.options["Anyway"] and model.verdict.failure and model.record["finished"]:
            self.voice.warn(f"shown only for Anyway. The fit failed its checks. {model.verdict.failure}")
        density = self.options["Density"] or None
        reference = self.options["Reference"] if self.options["UseReference"] else None
        return model if density is None and reference is None else model.with_pressure(density, reference)

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        output = vtkDataObject.GetData(outputs)
        try:
            self.fill(output, outputs)
        except HFMError as error:
            # Nothing is better than the bare input, whose own arrays could pass for the result.
            output.Initialize()
            self.voice.complain(error)
        return 1

    def fill(self, output: Any, outputs: Any) -> None:
        raise NotImplementedError


class FlowAlgorithm(Algorithm):
    """Gives a mesh with the ticked fields of a model."""

    def __init__(self, inputs: int, outputs: int = 1, output_type: str = "vtkDataObject") -> None:
        super().__init__(inputs, outputs, output_type)
        self.shown_model: Model | None = None  # also if it failed, since its views show why
        self.whole_views: tuple[View, ...] = ()  # with all their frames, of which a model keeps only a few
        self._fields = vtkDataArraySelection()
        for field in OFFERED.values():
            self._fields.AddArray(field.name, field.written)
        self._fields.AddObserver(vtkCommand.ModifiedEvent, _modifying(self))

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        self.shown_model = None
        return super().RequestData(request, inputs, outputs)

    def GetFields(self) -> Any:
        return self._fields

    def fields(self) -> list[str]:
        ticked = [name for name in OFFERED if self._fields.ArrayIsEnabled(name)]
        if not ticked:
            raise InputError("No field is chosen. Tick at least one under Fields.")
        return ticked

    def show_flow(self, output: Any, model: Model, mesh: Any, time: float | None, live: bool = False) -> None:
        from ....meshes.sampling import leaves
        from ....meshes.walls import is_wall

        fields = self.fields()
        if WALL_SHEAR.name in fields and not is_wall(mesh, model.region):
            fields.remove(WALL_SHEAR.name)
            if any(part.GetNumberOfPoints() for part in leaves(mesh)):
                self.voice.warn(f"{WALL_SHEAR.name} is left out. It needs a surface, or a curve in a 2D flow.")
        first, last = model.region.time_span
        time = first if time is None else time
        self.shown_model = model
        flow = self.as_asked(model).sample(mesh, time, fields, anyway=live)
        for part in leaves(flow) if "velocity" in fields else ():
            part.GetPointData().SetActiveScalars(None)  # Or Glyph would scale its arrows by the dye.
        output.ShallowCopy(flow)
        output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), time)
        if not model.region.covers(time):
            self.voice.warn(f"the model covers times {first:g} to {last:g}, so it has no flow at {time:g}.")
        elif not (live or self.options["Anyway"] or model.verdict.share_at(time)):
            self.voice.warn(f"the flow is not determined at time {time:g}.")


def give_type(outputs: Any, example: Any, port: int = 0) -> None:
    """Make the port's output a data object of the example's class."""
    output = vtkDataObject.GetData(outputs, port)
    if example is not None and (output is None or output.GetClassName() != example.GetClassName()):
        outputs.GetInformationObject(port).Set(vtkDataObject.DATA_OBJECT(), example.NewInstance())


def published_times(information: Any) -> list[float]:
    return list(information.Get(Pipeline.TIME_STEPS()) or ())


def publish_times(information: Any, times: Sequence[float] | np.ndarray) -> None:
    if len(times):
        information.Set(Pipeline.TIME_STEPS(), list(times), len(times))
        information.Set(Pipeline.TIME_RANGE(), [times[0], times[-1]], 2)
    else:
        information.Remove(Pipeline.TIME_STEPS())
        information.Remove(Pipeline.TIME_RANGE())


def describe_image(information: Any, image: Any) -> None:
    information.Set(Pipeline.WHOLE_EXTENT(), image.GetExtent(), 6)
    information.Set(vtkDataObject.ORIGIN(), image.GetOrigin(), 3)
    information.Set(vtkDataObject.SPACING(), image.GetSpacing(), 3)
    information.Set(vtkDataObject.DIRECTION(), image.GetDirectionMatrix().GetData(), 9)


def wanted_time(information: Any) -> float | None:
    return information.Get(Pipeline.UPDATE_TIME_STEP()) if information.Has(Pipeline.UPDATE_TIME_STEP()) else None


def _modifying(algorithm: VTKPythonAlgorithmBase) -> Any:
    """An observer that marks the algorithm as changed, without keeping it alive."""
    reference = weakref.ref(algorithm)

    def modify(*_: Any) -> None:
        if (alive := reference()) is not None:
            alive.Modified()

    return modify
