"""Imports point down the layers and never in a circle, and nothing heavy is loaded before it is needed."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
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
    "observations": {"core", "geometry", "data", "fields", "numpy"},
    "meshes": {"core", "geometry", "data", "numpy", "vtkmodules", "xarray"},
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
        "cv2",
        *("pydicom", "nibabel", "xarray", "h5netcdf"),
        *("nd2", "czifile", "liffile", "lvpyio", "cine_reader"),
        "contourpy",
    },
}


def imports(node, package, for_types):
    """The full names of all that is imported under a node, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{base}.{alias.name}" for alias in node.names)
    skipped = not for_types and isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if skipped else ast.iter_child_nodes(node):
        yield from imports(child, package, for_types)


def imported_by(source, package):
    """The layers and libraries that the source imports."""
    names = imports(ast.parse(source), package, for_types=True)
    return {name.removeprefix("hfm_vtk.").split(".")[0] for name in names} - sys.stdlib_module_names


def circle_in(folder):
    """Modules of the package in a folder of which each imports the next, if any lead back to the first."""
    files = {
        ".".join(file.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in sorted(folder.rglob("*.py"))
    }
    graph = TopologicalSorter()
    for module, file in files.items():
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        for name in imports(ast.parse(file.read_bytes()), package, for_types=False):
            run = [other for other in files if f"{name}.".startswith(f"{other}.")]
            # The packages on the way to a module run too, unless the importer is in them.
            for other in run:
                if other != module and (other == max(run, key=len) or not module.startswith(f"{other}.")):
                    graph.add(other, module)
    try:
        graph.prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_every_spelling_of_an_import_is_seen():
    source = "import os, torch.nn\nfrom .. import files\ndef f():\n    from hfm_vtk.model.model import load"
    assert imported_by(source, "hfm_vtk.core") == {"torch", "files", "model"}


def test_every_folder_is_a_known_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*ALLOWED, "frontends"}


def test_no_folder_is_crowded():
    counts = {path.parent: len(list(path.parent.glob("[!_]*.py"))) for path in PACKAGE.rglob("__init__.py")}
    assert {folder: count for folder, count in counts.items() if count > 15} == {}


@pytest.mark.parametrize("layer", ALLOWED)
def test_imports_point_down(layer):
    for file in (PACKAGE / layer).rglob("*.py"):
        package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
        assert imported_by(file.read_text(encoding="utf-8"), package) <= {layer, *ALLOWED[layer]}, file


@pytest.mark.parametrize(
    ("source", "circle"),
    [
        ("import top.a", {"top.a", "top.b"}),
        ("def f():\n    from . import a", {"top.a", "top.b"}),
        ("from .inner.c import thing", {"top.a", "top.b", "top.inner"}),
        ("if TYPE_CHECKING:\n    from .a import thing", set()),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    from .a import thing", {"top.a", "top.b"}),
    ],
)
def test_a_circle_is_seen(tmp_path, source, circle):
    (tmp_path / "top/inner").mkdir(parents=True)
    sources = {"a": "from .b import f", "b": source, "inner/__init__": "from .. import a", "inner/c": ""}
    for name, text in sources.items():
        (tmp_path / f"top/{name}.py").write_text(text)
    assert set(circle_in(tmp_path / "top")) == circle


def test_no_imports_go_in_a_circle():
    assert not (circle := circle_in(PACKAGE)), " imports ".join(circle)


@pytest.mark.parametrize("statement", ["import hfm_vtk", "from hfm_vtk.frontends.cli import main; main(['--help'])"])
def test_starting_loads_nothing_heavy(statement):
    script = f"{statement}\nimport sys\nprint(*sys.modules, file=sys.stderr)"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )
    assert "hfm_vtk" in loaded
    assert not loaded & {"torch", "vtk", "vtkmodules", "pyvista", "h5py", "numpy", "matplotlib"}
