"""Imports point down the layers, and nothing heavy is loaded before it is needed."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import hfm_vtk

PACKAGE = Path(hfm_vtk.__file__).parent
# The layers and libraries that each layer may import. Front ends may import anything.
ALLOWED = {
    "core": set(),
    "geometry": {"core", "numpy"},
    "synthetic": {"core", "numpy"},
    "data": {"core", "geometry", "numpy"},
    "fields": {"core", "geometry", "numpy"},
    "physics": {"core", "fields"},
    "observations": {"core", "data", "fields", "numpy"},
    "meshes": {"core", "geometry", "data", "numpy", "vtkmodules"},
    "model": {"core", "geometry", "data", "fields", "physics", "meshes", "numpy"},
    "training": {
        "core",
        "geometry",
        "data",
        "fields",
        "physics",
        "observations",
        "model",
        "numpy",
        "scipy",
        "sympy",
        "torch",
    },
    "files": {
        *("core", "geometry", "data", "meshes", "model"),
        "numpy",
        "vtkmodules",
        "pyvista",
        "h5py",
        "lxml",
        "meshio",
        "scipy",
        "pandas",
        "tifffile",
        "imagecodecs",
        "PIL",
        "av",
    },
}


def imported_by(source, package):
    """The layers and libraries that the source imports, inside functions too."""
    modules = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            modules += [f"{base}.{alias.name}" for alias in node.names]
    return {module.removeprefix("hfm_vtk.").split(".")[0] for module in modules} - sys.stdlib_module_names


def test_every_spelling_of_an_import_is_seen():
    source = "import os, torch.nn\nfrom .. import files\ndef f():\n    from hfm_vtk.model.model import load"
    assert imported_by(source, "hfm_vtk.core") == {"torch", "files", "model"}


def test_every_folder_is_a_known_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*ALLOWED, "frontends"}


@pytest.mark.parametrize("layer", ALLOWED)
def test_imports_point_down(layer):
    for file in (PACKAGE / layer).rglob("*.py"):
        package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
        assert imported_by(file.read_text(encoding="utf-8"), package) <= {layer, *ALLOWED[layer]}, file


@pytest.mark.parametrize("statement", ["import hfm_vtk", "from hfm_vtk.frontends.cli import main; main(['--help'])"])
def test_starting_loads_nothing_heavy(statement):
    script = f"{statement}\nimport sys\nprint(*sys.modules, file=sys.stderr)"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )
    assert "hfm_vtk" in loaded
    assert not loaded & {"torch", "vtk", "vtkmodules", "pyvista", "h5py", "numpy", "matplotlib"}
