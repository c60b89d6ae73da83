"""What a user of the window would otherwise have to do by hand after a fit has begun."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

from paraview.modules.vtkRemotingCore import vtkProcessModule


def in_window() -> bool:
    return Path(vtkProcessModule.GetProcessModule().GetProgramPath()).name.startswith("paraview")


def follow_flow(algorithm: Any, fields: Collection[str], first: bool) -> None:
    """Rescale the algorithm's displays, and colour its `first` flow by velocity. On Apply there was none yet."""
    from paraview import simple

    for view in simple.GetRenderViews():
        for display in view.Representations:
            source = getattr(display, "Input", None)
            if not hasattr(display, "ColorArrayName") or source is None or not display.Visibility:
                continue
            if source.Port or source.GetClientSideObject() is not algorithm:
                continue
            if first and display.ColorArrayName[1] not in fields:
                simple.ColorBy(display, ("POINTS", "velocity", "Magnitude"))
                display.SetScalarBarVisibility(view, True)
                simple.HideUnusedScalarBars(view)
            if display.ColorArrayName[1] in fields:
                display.RescaleTransferFunctionToDataRange(False, False)  # A range that the user has locked stays.


def ignore_times(producers: Collection[Any], ignored: bool) -> None:
    """As Ignore Time in their menu does: the animation would otherwise also run through the files' 0, 1, 2."""
    from paraview import simple

    keeper = simple.GetTimeKeeper().SMProxy
    for source in simple.GetSources().values():
        if source.GetClientSideObject() in producers and source.GetProperty("TimestepValues") is not None:
            keeper.SetSuppressTimeSource(source.SMProxy, ignored)
