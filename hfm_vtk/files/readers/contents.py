"""What a file is where its extension does not tell: a table, or a format that is not read."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from ...data.names import axis_of

_AS_TIFF = "Export its frames as TIFF"
_AS_MESHES = "Export it as EnSight Gold or VTK"
# How each format's name ends or its bytes begin, what it is, and what to do.
_NOT_READ = (
    (".cas .cas.gz .dat.gz .cdat", rb'\((0 "|1 "|4 \()', "a Fluent case or data file in the older format", _AS_MESHES),
    (".res .trn .def", None, "an Ansys CFX file", _AS_MESHES),
    (".sim .simh .ccm", None, "a STAR-CCM+ file", _AS_MESHES),
    (".mph .mphbin .mphtxt", None, "a COMSOL file", "Export its data as a spreadsheet or as VTU"),
    (".odb", None, "an Abaqus database", _AS_MESHES),
    (".szplt", rb"#!TDV|#!SZPLT", "binary Tecplot", "Save it as ASCII"),
    (".q .p3d", None, "a Plot3D file", _AS_MESHES),
    (".silo .bp .bp4 .bp5", None, "a Silo or ADIOS file", "Save it from VisIt or ParaView as VTK"),
    (".grib .grb .grib2 .grb2", rb"GRIB", "a GRIB file", "Convert it to NetCDF"),
    (".hdf4 .h4", rb"\x0e\x03\x13\x01", "HDF4", "Convert it with h4toh5"),
    (".xlsx .xls .xlsm .ods", None, "a spreadsheet", "Save it as CSV"),
    (".parquet .feather", rb"PAR1|ARROW1", "a Parquet or Arrow table", "Save it as CSV"),
    (".pkl .pickle .pt .pth", None, "a Python pickle", "Save its arrays with numpy.savez"),
    (".doc .docx .odt .pdf .ppt .pptx", rb"%PDF", "a document", "Give the data itself"),
    (".cr2 .cr3 .nef .arw .dng .orf .raf .rw2", None, "a camera's raw photo", "Develop it as linear 16-bit TIFF"),
    (".heic .heif .avif", None, "a HEIF picture", _AS_TIFF),
    (".seq .sif .spe .dcimg .pcoraw .b16", None, "a camera maker's own recording", _AS_TIFF),
    (".oib .oif .oir .vsi .zvi .ims", None, "a microscope maker's own recording", _AS_TIFF),
    (".fits .fit .fts", rb"SIMPLE  =", "a FITS image", _AS_TIFF),
    (".mts .m2ts .mpg .mpeg .flv .mxf", None, "video in another container", "Copy it into .mkv with ffmpeg -c copy"),
    (".nrrd .nhdr .mha .mhd", rb"NRRD000", "an NRRD or MetaImage volume", "Save it as NIfTI"),
    (".zip .tar .gz .tgz .bz2 .xz .7z .rar .zst", None, "a compressed archive", "Unpack it"),
)


def not_read(path: Path, by_name: bool = True) -> str | None:
    """A message that names the file's format, if it is a known one that has no reader."""
    head, name = _head(path), path.name.lower()
    for endings, start, what, remedy in _NOT_READ:
        if (by_name and name.endswith(tuple(endings.split()))) or (start and re.match(start, head)):
            return f"{path} is {what}, which is not a supported format. {remedy}."
    return None


def is_table(path: Path, headed: bool = True) -> bool:
    """Whether a file has rows of numbers in text, if `headed` under the names of coordinates."""
    head = _head(path).replace(b"\r", b"\n")
    lines = head.decode(errors="replace").splitlines()
    axes = ({axis_of(word) for word in re.split(r"[\s,;|\"#%:=]+", line)} - {None} for line in lines)
    has_rows = re.search(rb"^[ \t]*([-+]?[\d.]+(e[-+]?\d+)?([\s,;|]+|\Z)){6}", head, re.M | re.I)
    return b"\0" not in head and bool(has_rows) and (not headed or any(len(own) > 1 for own in axes))


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4096)
    return b""
