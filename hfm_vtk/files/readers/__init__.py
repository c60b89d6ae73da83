"""One module a format. Each has `open_series(path) -> Series`, and is loaded when a file needs it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...core.errors import InputError
from .contents import is_table, not_read
from .vectors import is_piv_text

if TYPE_CHECKING:
    from ...data.known import KnownVelocity
    from ...data.names import ArrayChoice
    from ...data.views import View
    from ...geometry.axis import Axis
    from ...geometry.region import Region

_XML = (".vtu", ".vtp", ".vti", ".vtr", ".vts")
_XML_INDEXES = (".pvtu", ".pvtp", ".pvti", ".pvtr", ".pvts", ".vtm", ".vtmb", ".vtpd", ".vtpc", ".vthb")
SURFACES = (".stl", ".ply", ".obj")
_EXODUS = (".e", ".exo", ".ex2", ".exii", ".g", ".gen")
_MESHIO = "msh med inp mesh meshb bdf fem nas off su2 ugrid avs f3grid mdpa h5m hmf vol post dato ele xml"
EXODUS_MEMBER = re.compile(
    r"(?P<stem>.*\.(?:e|exo|ex2|exii|g|gen))(?P<restart>-s\.?\d+)?(?:\.(?P<count>\d+)\.\d+)?", re.I
)
DICOM = "scans.dicom_series"
_BY_NAME = {
    EXODUS_MEMBER: "solvers.exodus",
    re.compile(r".*\.(cas|dat)\.h5", re.I): "vtk.fluent",
    re.compile(r".*\.nii\.gz", re.I): "scans.nifti",
    re.compile(r".*\.f\d{5}"): "solvers.nek5000",
}
# The libraries that are not installed by default, by the names that they are imported under.
_EXTRAS = {"cine_reader": "cine-handler", **{name: name for name in ("nd2", "czifile", "liffile", "lvpyio")}}
_CHOOSE_THEIR_PARTS = ("scans.leica", "solvers.openfoam", "solvers.exodus", "solvers.meshio_formats")
_MAX_VALUES_PER_BYTE = 1100  # Deflate cannot pack more.

FORMATS = {
    ".pvd": "vtk.pvd",
    ".series": "vtk.file_series",
    **dict.fromkeys(_XML + _XML_INDEXES, "vtk.xml"),
    ".vtk": "vtk.legacy",
    ".vtkhdf": "vtk.hdf",
    ".npz": "arrays.npz",
    **dict.fromkeys((".csv", ".tsv", ".txt"), "arrays.table"),
    **dict.fromkeys((".dat", ".tec", ".plt"), "solvers.tecplot"),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), "arrays.hdf5"),
    ".mat": "arrays.matlab",
    **dict.fromkeys((".tif", ".tiff", ".btf"), "images.tiff"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".gif", ".webp", ".jp2"), "images.image"),
    **dict.fromkeys((".avi", ".mp4", ".mov", ".m4v", ".mkv", ".webm", ".wmv"), "images.video"),
    **dict.fromkeys((".dcm", ".dicom", ".ima"), DICOM),
    ".cine": "images.phantom",
    **dict.fromkeys((".mraw", ".cih", ".cihx"), "images.photron"),
    ".nii": "scans.nifti",
    ".nd2": "scans.nikon",
    ".czi": "scans.zeiss",
    ".lif": "scans.leica",
    **dict.fromkeys((".im7", ".vc7"), "vectors.davis"),
    **dict.fromkeys((".vec", ".v3d"), "vectors.piv_text"),
    ".npy": "arrays.npy",
    **dict.fromkeys((".nc", ".nc4", ".cdf"), "arrays.labelled"),
    ".cgns": "vtk.cgns",
    ".nek5000": "solvers.nek5000",
    **dict.fromkeys(SURFACES, "vtk.surfaces"),
    **dict.fromkeys((".foam", ".openfoam"), "solvers.openfoam"),
    **dict.fromkeys((".xdmf", ".xmf", ".xdmf2", ".xdmf3", ".xmf2", ".xmf3"), "solvers.xdmf"),
    **dict.fromkeys(_EXODUS, "solvers.exodus"),
    **dict.fromkeys((".case", ".encas"), "solvers.ensight"),
    **{f".{extension}": "solvers.meshio_formats" for extension in _MESHIO.split()},
}


class Step(NamedTuple):
    """One step, not yet loaded."""

    label: str  # What messages call it.
    load: Callable[[], Any]  # Gives a VTK data set, a composite one, or a Cloud.
    time: float | None = None  # Where None, the data set's own field data may tell.


class Series(NamedTuple):
    steps: Sequence[Step]
    sources: Sequence[Path] = ()  # Every file that the steps read.
    region: Region | None = None  # Only where the file stores it.
    narrowed: Callable[[ArrayChoice], Sequence[Step]] | None = None  # The steps with the concentration alone.
    black_level: float | None = None  # Only for camera frames whose lighting is unknown.
    timed: bool = True  # A packed cloud says if its times only count its steps,
    has_scalar: bool = True  # and if its values are only the speed of measured velocities.
    known: Sequence[KnownVelocity] = ()  # Only where the file stores them.
    from_camera: bool = False
    views: Sequence[View] = ()  # Only a packed cloud has these,
    axis: Axis | None = None  # and their axis.
    outline_of: Callable[[Any], Any] | None = None  # For frames: the outline of an image, or for None of their mask.
    left_out: Sequence[str] = ()  # Files and parts of files, each with its reason: see `items_left_out`.

    @property
    def is_medical(self) -> bool:
        return any(format_of(file) in (DICOM, "scans.nifti") for file in self.sources[:1])


def format_of(path: Path) -> str | None:
    """The module that reads a file, by its extension, or a folder that is an OpenFOAM case."""
    if path.is_dir():
        marks = ("system/controlDict", "constant/polyMesh", "processor0/constant")
        return "solvers.openfoam" if any((path / mark).exists() for mark in marks) else None
    for name, module in _BY_NAME.items():
        if name.fullmatch(path.name):
            return module
    return FORMATS.get(path.suffix.lower()) or (DICOM if _is_bare_dicom(path) else None)


def _is_bare_dicom(path: Path) -> bool:
    """Scanners name files IM0001 or 1.2.840.5. DICOMDIR only lists them."""
    if path.suffix.strip(".0123456789") or path.name.upper() == "DICOMDIR" or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"
    return False


def open_file(path: Path, named_by: Path | None = None, parts: Sequence[str] = ()) -> Series:
    """The steps of one file. `named_by` is the index file that led to it, and `parts` choose blocks by name."""
    module = format_of(path)
    if not (path.is_file() or (path.is_dir() and module)):
        raise _missing(path, named_by) if named_by else InputError(f"{path} does not exist. Check the path.")
    if module is None and not is_table(path) and (message := not_read(path)):
        raise InputError(message)
    if module is None and is_table(path, headed=False):
        module = "solvers.tecplot"  # which passes on plain tables
    if module is None:
        raise InputError(f"{path} is not in a supported format. Give one of {' '.join(FORMATS)}.")
    try:
        module = "vectors.piv_text" if module in ("arrays.table", "solvers.tecplot") and is_piv_text(path) else module
        reader = import_module(f".{module}", __name__)
        if parts and module in _CHOOSE_THEIR_PARTS:
            return reader.open_series(path, parts)
        series = reader.open_series(path)
        return _with_parts(series, parts) if parts else series
    except InputError as error:
        if message := not_read(path, by_name=False):  # under the extension of another format
            raise InputError(message) from error
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check its permissions.") from error
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        raise InputError(f"Reading {path} needs another library. Run: pip install {_EXTRAS[error.name]}") from None
    except RecursionError:
        raise InputError(f"{path} names itself, directly or through other files. Remove that entry.") from None


def _with_parts(series: Series, parts: Sequence[str]) -> Series:
    from ...meshes.blocks import pick_blocks
    from ..pyvista_mesh import as_pyvista

    def load(step: Step) -> Any:
        return pick_blocks(as_pyvista(step.load()), parts, step.label)

    steps = [step._replace(load=partial(load, step)) for step in series.steps]
    return Series(steps, series.sources, left_out=series.left_out)


def beside(index: Path, name: str) -> Path:
    """The file that an index names, perhaps with the backslashes of Windows."""
    if re.match(r"\w{2,}://|[/\\]{2}", name):
        raise InputError(f"{index} names {name}, which is on the network. Copy that beside it, and name the copy.")
    path = index.parent / name.replace("\\", "/")
    # Some writers store the path as they saw it, and the folder has moved since.
    moved = index.parent / path.name
    return moved if not path.exists() and re.match(r"/|\w:", name) and moved.exists() else path


def damaged(path: Path | str, cause: object) -> InputError:
    cause = " ".join(str(cause).split()).rstrip(".")
    return InputError(f"{path} is damaged or incomplete: {cause}. Write or copy it again.")


@contextmanager
def as_damage(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Within this, these errors mean that the file is damaged."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise damaged(path, error) from error


@contextmanager
def discreetly(path: Path, fault: str = "its header cannot be read") -> Iterator[None]:
    """A library's warnings and errors quote the file, and so might a patient's details. None is passed on."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, PermissionError):
        raise
    except Exception:
        raise damaged(path, fault) from None


def existing(index: Path, name: str) -> Path:
    """The file that an index names, which must be there."""
    file = beside(index, name)
    if not file.is_file():
        raise _missing(file, index)
    return file


def _missing(path: Path, named_by: Path) -> InputError:
    return InputError(f"{path} is missing, but {named_by} names it. Restore it, or remove its entry.")


def check_claim(path: Path, count: int, compressed: bool = False) -> None:
    """Refuse a header that counts more values than its file could hold, before memory is taken for them."""
    size = path.stat().st_size
    if count > size * (_MAX_VALUES_PER_BYTE if compressed else 1):
        raise damaged(path, f"it claims {count:,} values in {size:,} bytes")
