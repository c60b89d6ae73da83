"""Initial fields written by hand, with directives such as #includeEtc and #codeStream at which VTK gives up."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from .. import damaged
from .foam_files import head

_COMMENT = re.compile(rb"//.*|/\*(?s:.*?)\*/")
_DIRECTIVE = re.compile(rb"#(?!include\s|inputMode)[a-zA-Z]")
_INCLUDE = re.compile(rb'#include\s+"([^"]+)"')
_VALUES = re.compile(rb"(?:uniform|nonuniform\s+List<\w+>\s*\d+)\s*([-+.\deE()\s]+)")
_MAX_INDIRECTIONS = 4


def has_directives(path: Path) -> bool:
    return not re.search(rb"format\s+binary", head(path)) and bool(_DIRECTIVE.search(_text(path)))


def internal_values(path: Path, components: int) -> np.ndarray | None:
    """One row if the field is uniform, or one a cell. None where it takes code to compute them."""
    text = _text(path)
    if text.count(b"{") != text.count(b"}") or b"boundaryField" not in text:
        raise damaged(path, "it stops inside an entry")
    included = [path.parent / name.decode() for name in _INCLUDE.findall(text)]
    text += b"".join(_text(file) for file in included if file.is_file())
    entry = _entry(text, b"internalField")
    for _ in range(_MAX_INDIRECTIONS):
        if variable := re.fullmatch(rb"(uniform\s+)?\$[:/]?(\w+)", entry):
            entry = (variable[1] or b"") + _entry(text, variable[2])
    values = _VALUES.fullmatch(entry)
    if values is None:
        return None
    try:
        return np.array(re.sub(rb"[()]", b" ", values[1]).split(), float).reshape(-1, components)
    except ValueError as error:
        raise damaged(path, error) from error


def _entry(text: bytes, name: bytes) -> bytes:
    found = re.search(rb"(?<![\w$])" + name + rb"\s+([^;]*);", text)
    return found[1].strip() if found else b""


def _text(path: Path) -> bytes:
    return _COMMENT.sub(b"", head(path, -1))
