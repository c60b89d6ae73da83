"""Hidden Fluid Mechanics for ParaView. This file declares the filters; hfm_vtk.frontends.paraview does the work."""

from __future__ import annotations

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from paraview.util.vtkAlgorithm import smhint, smproperty, smproxy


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

from hfm_vtk.frontends.paraview import panels  # noqa: E402
from hfm_vtk.frontends.paraview.filters.fit import FitFilter  # noqa: E402
from hfm_vtk.frontends.paraview.filters.flow import FlowFilter, ModelReader  # noqa: E402
from hfm_vtk.frontends.paraview.filters.forces import ForcesFilter  # noqa: E402
from hfm_vtk.frontends.paraview.filters.snapshot_reader import SnapshotReader  # noqa: E402
from hfm_vtk.frontends.paraview.filters.views import ViewsFilter  # noqa: E402

paraview_plugin_name = "HiddenFluidMechanics"

_IN_MENU = '<ShowInMenu category="Hidden Fluid Mechanics"/>'


@smproxy.filter(label="HFM Fit", support_reload=False)
@smhint.xml(f'{_IN_MENU}<LiveSource interval="250"/><OutputPort index="1" name="Status" type="text"/>')
@smproperty.xml(panels.FIT)
class HFMFit(FitFilter):
    pass


@smproxy.filter(label="HFM Flow", support_reload=False)
@smhint.xml(_IN_MENU)
@smproperty.xml(panels.FLOW)
class HFMFlow(FlowFilter):
    pass


@smproxy.filter(label="HFM Forces", support_reload=False)
@smhint.xml(f'{_IN_MENU}<View type="XYChartView"/><Plotable/>')
@smproperty.xml(panels.FORCES)
class HFMForces(ForcesFilter):
    pass


@smproxy.filter(label="HFM Views", support_reload=False)
@smhint.xml(f'{_IN_MENU}<RepresentationType view="RenderView" type="Surface"/>')
@smproperty.xml(panels.VIEWS)
class HFMViews(ViewsFilter):
    pass


@smproxy.reader("Fitted flow", "hfm", label="HFM Model Reader", support_reload=False)
@smproperty.xml(panels.MODEL_READER)
class HFMModelReader(ModelReader):
    pass


# OpenDataFile takes the reader whose name sorts first. Scripts that open a table or a picture must keep ParaView's own.
@smproxy.reader(
    "Dye snapshots: frames, views, tables, packed clouds",
    "npz csv tsv txt dat h5 hdf5 mat png tif tiff jpg jpeg bmp pgm avi mp4 mov mkv dcm json"
    " npy nc nii nii.gz cine cih cihx nd2 czi lif im7",
    name="zHFMSnapshotReader",
    label="HFM Snapshot Reader",
    support_reload=False,
)
@smhint.xml('<DefaultFileNameProperty name="FileNames"/>')
@smproperty.xml(panels.SNAPSHOT_READER)
class HFMSnapshotReader(SnapshotReader):
    pass
