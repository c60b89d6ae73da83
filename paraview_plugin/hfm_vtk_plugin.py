"""Hidden Fluid Mechanics for ParaView. This file declares the filters; hfm_vtk.frontends.paraview does the work."""

from __future__ import annotations

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from paraview.util.vtkAlgorithm import smdomain, smhint, smproperty, smproxy


def _import_package() -> None:
    """Import hfm_vtk by its location. Its environment must stay off sys.path: a second VTK crashes ParaView."""
    above = Path(__file__).resolve().parents[1]
    for package in (above / "hfm_vtk", above):  # A checkout, then a wheel.
        spec = spec_from_file_location("hfm_vtk", package / "__init__.py")
        if (package / "frontends" / "paraview").is_dir() and spec and spec.loader:
            sys.modules["hfm_vtk"] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules["hfm_vtk"])
            return
    raise ImportError(f"{__file__} works only where it was installed. Load the file that hfm-vtk plugin --path names.")


if "hfm_vtk" not in sys.modules:
    _import_package()

from hfm_vtk.frontends.paraview.flow import FlowFilter  # noqa: E402

paraview_plugin_name = "HiddenFluidMechanics"


# The panel lists the properties in the alphabetical order of their methods.
@smproxy.filter(name="HFMFlow", label="HFM Flow")
@smproperty.input(name="Input")
@smdomain.datatype(dataTypes=["vtkDataSet", "vtkCompositeDataSet"], composite_data_supported=True)
class HFMFlow(FlowFilter):
    @smproperty.stringvector(name="ModelFile", label="Model File", default_values="")
    @smdomain.filelist()
    @smdomain.xml("<Documentation>The .hfm file from hfm-vtk convert or hfm-vtk fit.</Documentation>")
    @smhint.filechooser(extensions="hfm", file_description="Fitted flow")
    def ChooseModel(self, name: str | None) -> None:
        self.choose_model(name)

    @smproperty.dataarrayselection(name="Fields")
    def GetFields(self) -> Any:
        return self.fields

    @smproperty.doublevector(name="TimestepValues", information_only="1", si_class="vtkSITimeStepsProperty")
    def GetTimestepValues(self) -> None:
        """Never called: ParaView reads the times from the pipeline."""

    @smproperty.xml(
        """<Property name="ReloadModel" label="Reload Model" command="ReloadModel" panel_widget="command_button">
          <Documentation>Show a model file that has changed, without waiting for the next time step.</Documentation>
        </Property>"""
    )
    def ReloadModel(self) -> None:
        self.Modified()
