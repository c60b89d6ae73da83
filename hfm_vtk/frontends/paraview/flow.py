"""The filter that puts a saved model on its input."""

from __future__ import annotations

import weakref
from contextlib import suppress
from typing import Any

from paraview import print_error, print_warning
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonCore import vtkCommand, vtkDataArraySelection
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ...core.errors import HFMError, InputError
from ...core.fields import FIELDS
from ...model.model import Model
from .model_file import ModelFile


class FlowFilter(VTKPythonAlgorithmBase):
    def __init__(self) -> None:
        # Only a filter that declares vtkDataObject is given a multiblock whole.
        super().__init__(nInputPorts=1, inputType="vtkDataObject", nOutputPorts=1, outputType="vtkDataObject")
        self.model_file = ModelFile()
        self.fields = vtkDataArraySelection()
        for field in FIELDS.values():
            self.fields.AddArray(field.name, field.written)
        self.fields.AddObserver(vtkCommand.ModifiedEvent, _modifying(self))
        self._described: Model | None = None

    def choose_model(self, name: str | None) -> None:
        self.model_file = ModelFile(name)
        self.Modified()

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        mesh, output = vtkDataObject.GetData(inputs[0]), vtkDataObject.GetData(outputs)
        if mesh is not None and (output is None or output.GetClassName() != mesh.GetClassName()):
            outputs.GetInformationObject(0).Set(vtkDataObject.DATA_OBJECT(), mesh.NewInstance())
        return 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        with suppress(HFMError):  # RequestData reports it, and once is enough.
            self._described = self.model_file.current()
            # A lone file with a time stamp has one step, and is as static as a file with none.
            if inputs[0].GetInformationObject(0).Length(Pipeline.TIME_STEPS()) <= 1:
                _publish_times(outputs.GetInformationObject(0), self._described.times.tolist())
        return 1

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        output = vtkDataObject.GetData(outputs)
        try:
            self._sample(vtkDataObject.GetData(inputs[0]), outputs.GetInformationObject(0), output)
        except HFMError as error:
            # Nothing is better than the bare input, whose own arrays could pass for the result.
            output.Initialize()
            print_error(f"HFM Flow: {error}")
        return 1

    def _sample(self, mesh: Any, wanted: Any, output: Any) -> None:
        model = self.model_file.current()
        if model is not self._described:
            self.Modified()  # So that the next update publishes the new model's times.
        fields = [name for name in FIELDS if self.fields.ArrayIsEnabled(name)]
        if not fields:
            raise InputError("No field is chosen. Tick at least one under Fields.")
        first, last = model.times[0], model.times[-1]
        time = wanted.Get(Pipeline.UPDATE_TIME_STEP()) if wanted.Has(Pipeline.UPDATE_TIME_STEP()) else first
        result = model.sample(mesh, time, fields)
        if not first - 1e-6 * (last - first) <= time <= last + 1e-6 * (last - first):
            print_warning(f"HFM Flow: the model covers times {first:g} to {last:g}, so it has no flow at {time:g}.")
        output.ShallowCopy(result)
        output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), time)


def _publish_times(information: Any, times: list[float]) -> None:
    information.Set(Pipeline.TIME_STEPS(), times, len(times))
    information.Set(Pipeline.TIME_RANGE(), [times[0], times[-1]], 2)


def _modifying(algorithm: VTKPythonAlgorithmBase) -> Any:
    """An observer that marks the algorithm as changed, without keeping it alive."""
    reference = weakref.ref(algorithm)

    def modify(*_: Any) -> None:
        if (alive := reference()) is not None:
            alive.Modified()

    return modify
