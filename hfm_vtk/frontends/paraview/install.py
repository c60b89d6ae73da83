"""Making the plugin known to ParaView."""

from __future__ import annotations

from pathlib import Path

PLUGIN = Path("paraview_plugin", "hfm_vtk_plugin.py")


def plugin_path() -> Path:
    """The file that ParaView loads: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / PLUGIN if (package / PLUGIN).is_file() else package.parent / PLUGIN
