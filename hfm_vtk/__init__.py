"""Hidden Fluid Mechanics: velocity and pressure from snapshots of a tracer."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.errors import FitError, HFMError, InputError, UntrustedModel
    from .data.snapshots import Snapshots
    from .files.reading import read
    from .frontends.fitting import fit
    from .frontends.plots.dye_and_flow import animate, plot
    from .frontends.plots.report_page import report
    from .model.model import Model, load
    from .synthetic.spectral import solve_flow

__all__ = [
    "FitError",
    "HFMError",
    "InputError",
    "Model",
    "Snapshots",
    "UntrustedModel",
    "animate",
    "fit",
    "load",
    "plot",
    "read",
    "report",
    "solve_flow",
]

# Loaded on first use: ParaView has no torch, and GPU nodes often have no VTK.
_HOMES = {
    "FitError": "core.errors",
    "HFMError": "core.errors",
    "InputError": "core.errors",
    "Model": "model.model",
    "Snapshots": "data.snapshots",
    "UntrustedModel": "core.errors",
    "animate": "frontends.plots.dye_and_flow",
    "fit": "frontends.fitting",
    "load": "model.model",
    "plot": "frontends.plots.dye_and_flow",
    "read": "files.reading",
    "report": "frontends.plots.report_page",
    "solve_flow": "synthetic.spectral",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
