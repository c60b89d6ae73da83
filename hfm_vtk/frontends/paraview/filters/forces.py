"""The filter that gives the force on a wall as a table over time."""

from __future__ import annotations

from typing import Any

from vtkmodules.util.numpy_support import numpy_to_vtk

from .. import ranks
from ..model_file import ModelFile
from ..panels import REFERENCE_SETTINGS
from ..properties import given_settings
from .algorithm import Algorithm, publish_times
from .upstream import Upstream


class ForcesFilter(Algorithm):
    title = "HFM Forces"

    def __init__(self) -> None:
        super().__init__(inputs=1, output_type="vtkTable")
        self._file = ModelFile()

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        publish_times(outputs.GetInformationObject(0), [])  # The table holds all times at once.
        return 1

    def fill(self, output: Any, outputs: Any) -> None:
        upstream = Upstream(self)
        output.Initialize()
        with upstream.borrowed():
            if not ranks.is_first():
                upstream.follow()
                return
            try:
                wall = upstream.whole(0)
            finally:
                upstream.release()
            forces = self.as_asked(self._file.current(self.path("ModelFile"))).forces(wall)
        for name, values in forces.columns(**given_settings(REFERENCE_SETTINGS, self.options)).items():
            column = numpy_to_vtk(values, deep=True)
            column.SetName("Time" if name == "time" else name)  # So spelled, a chart takes it as an axis only.
            output.AddColumn(column)
