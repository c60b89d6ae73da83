"""The filter that shows each recorded view beside the fitted one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkCompositeDataSet, vtkImageData

from ....core.errors import InputError
from .. import ranks
from .algorithm import Algorithm, FlowAlgorithm, wanted_time
from .upstream import Upstream

if TYPE_CHECKING:
    from ....model.model import Model
    from ....model.projection import FramePair, Projector

_GAP = 0.05  # between pictures, of their width


class ViewsFilter(Algorithm):
    title = "HFM Views"

    def __init__(self) -> None:
        super().__init__(inputs=1, output_type="vtkMultiBlockDataSet")
        self._model: Model | None = None
        self._views: object = None
        self._projectors: list[Projector] = []

    def fill(self, output: Any, outputs: Any) -> None:
        from ....model.projection import Projector

        output.Initialize()
        flow = next((own for own in Upstream(self).producers() if isinstance(own, FlowAlgorithm)), None)
        if flow is None:
            raise InputError("The input has no model. Apply this filter to HFM Fit, HFM Flow or an opened .hfm file.")
        model = flow.shown_model
        if model is None or not ranks.is_first():  # The input says why it has no flow.
            return
        views = flow.whole_views or model.views
        if not views:
            raise InputError("The model has no views. They come from a fit to a views.json, or with Axisymmetric.")
        if model is not self._model or views is not self._views:
            self._model, self._views, self._projectors = model, views, [Projector(model, view) for view in views]
        time, top = wanted_time(outputs.GetInformationObject(0)), 0.0
        for number, projector in enumerate(self._projectors, 1):
            pair = projector.pair_near(model.region.time_span[0] if time is None else time)
            rows, columns = pair.recorded.shape
            for kind, sums, left in ("recorded", pair.recorded, 0), ("fitted", pair.fitted, (1 + _GAP) * columns):
                block = output.GetNumberOfBlocks()
                output.SetBlock(block, _picture(sums, pair, left, top - rows))
                output.GetMetaData(block).Set(vtkCompositeDataSet.NAME(), f"view {number} {kind}")
            top -= rows + _GAP * columns


def _picture(sums: np.ndarray, pair: FramePair, left: float, bottom: float) -> Any:
    """A cell for each pixel."""
    image = vtkImageData()
    image.SetDimensions(sums.shape[1] + 1, sums.shape[0] + 1, 1)
    image.SetOrigin(left, bottom, 0)
    image.GetCellData().SetScalars(_named("dye_along_ray", sums[::-1]))
    image.GetCellData().AddArray(_named("difference", pair.difference[::-1]))
    image.GetFieldData().AddArray(_named("frame_time", np.array(pair.time)))
    return image


def _named(name: str, values: np.ndarray) -> Any:
    array = numpy_to_vtk(values.astype(float).ravel(), deep=True)
    array.SetName(name)
    return array
