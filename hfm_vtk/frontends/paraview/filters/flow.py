"""Showing a saved model: on a mesh of the pipeline, or on a grid over its own region."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkImageData
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from ....core.errors import HFMError
from ..model_file import ModelFile
from .algorithm import FlowAlgorithm, describe_image, give_type, publish_times, published_times, wanted_time

if TYPE_CHECKING:
    from ....model.model import Model


class FlowFilter(FlowAlgorithm):
    title = "HFM Flow"

    def __init__(self) -> None:
        super().__init__(inputs=1)
        self._file = ModelFile()
        self._described: Model | None = None

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        give_type(outputs, vtkDataObject.GetData(inputs[0]))
        return 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        with suppress(HFMError):  # RequestData reports it, and once is enough.
            self._described = self._file.current(self.path("ModelFile"))
            # A lone file with a time stamp has one step, and is as static as a file with none.
            if len(published_times(inputs[0].GetInformationObject(0))) <= 1:
                publish_times(outputs.GetInformationObject(0), self._described.times)
        return 1

    def fill(self, output: Any, outputs: Any) -> None:
        model = self._file.current(self.path("ModelFile"))
        if model is not self._described:
            self.Modified()  # So that the next update publishes the new model's times.
        self.show_flow(output, model, self.GetInputDataObject(0, 0), wanted_time(outputs.GetInformationObject(0)))


class ModelReader(FlowAlgorithm):
    title = "HFM Model Reader"

    def __init__(self) -> None:
        super().__init__(inputs=0, output_type="vtkImageData")
        self._file = ModelFile()
        self._opened: tuple[Model, Any] | HFMError

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        from ....meshes.sampling import grid_over

        information = outputs.GetInformationObject(0)
        try:
            model = self._file.current(self.path("FileName"))
            grid = grid_over(model.region, self.options["Resolution"])
        except HFMError as error:
            self._opened, grid = error, vtkImageData()
        else:
            self._opened = model, grid
            publish_times(information, model.times)
        describe_image(information, grid)
        information.Set(self.CAN_PRODUCE_SUB_EXTENT(), 1)
        return 1

    def fill(self, output: Any, outputs: Any) -> None:
        if isinstance(self._opened, HFMError):
            raise self._opened
        model, grid = self._opened
        information = outputs.GetInformationObject(0)
        piece = vtkImageData()
        piece.CopyStructure(grid)
        piece.SetExtent(information.Get(Pipeline.UPDATE_EXTENT()))
        self.show_flow(output, model, piece, wanted_time(information))
