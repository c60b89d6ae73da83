"""What PIV programs write."""

import re
from pathlib import Path

_HEAD = 20_000
# DaVis up to 8, PIVlab, OpenPIV, and the tables and Tecplot text of DaVis and TSI.
_MARKS = re.compile(
    r"#DaVis.*vector|PIVlab.*ASCII|Vector type \[|# ?x\W+y\W+u\W+v\W.*(flags|mask)"
    r'|Velocity u \[|"Vx( \[[^]]*\])?"[^=]*"isValid"|"CHC"',
    re.I,
)


def head_of(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        return text.read(_HEAD)


def is_piv_text(path: Path) -> bool:
    """Whether a text file is one field of vectors from a PIV program. Several are a table or zones like any other."""
    head = head_of(path)
    if not _MARKS.search(head):
        return False
    has_times = re.search(r"(^|[,;\t\"])(time|t) ?(\[\w+\])?[,;\t\"\n]", head, re.I | re.M)
    return not has_times and ("ZONE" not in head or path.read_bytes().count(b"ZONE ") < 2)
