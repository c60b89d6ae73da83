"""The text that PIVlab, OpenPIV, DaVis and TSI's Insight export. Vectors that it marks as not measured become NaN."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ....data.cloud import Cloud
from ....data.rows import arrange_table
from .. import Series, Step
from ..arrays.named import column_names
from ..arrays.table import read_under
from . import head_of
from .units import speed_factor

_NAME_AND_UNIT = re.compile(r"(?:velocity |v(?=[xyz]))?(.*?)(?:\s*[(\[](.*)[\])]|(?<=^\w) (\S+))?", re.I)
_IS_MEASURED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "vector type": lambda kind: (kind == 1) | (kind == 3),  # PIVlab: 0 is masked, 2 filled in, 3 a second peak.
    "chc": lambda choice: choice > 0,  # TSI
    "isvalid": lambda valid: valid != 0,  # DaVis
    **dict.fromkeys(("flags", "mask"), lambda flag: flag == 0),  # OpenPIV
}
_NO_VECTOR = 9e9  # TSI writes 9.99e9.


def open_series(path: Path) -> Series:
    head = head_of(path)
    naming, time = column_names(), re.search(r"SOLUTIONTIME\s*=\s*([-+.\deE]+)", head)

    def names(header: list[str], width: int) -> list[str]:
        own = _names(head, header, width)
        return naming.of_table(own, len(own) or width, str(path))

    return Series([Step(str(path), lambda: _cloud(path, head, names), float(time[1]) if time else None)], [path])


def _names(head: str, header: list[str], width: int) -> list[str]:
    if listed := re.search(r'VARIABLES\s*=((?:[\s,]*"[^"]*")+)', head):
        return re.findall(r'"([^"]*)"', listed[1])
    if "#DaVis" in head:
        units = re.findall(r'"+([^"\s]+)"+', head[head.index("#DaVis") :].partition("\n")[0])
        units = [unit for unit in units if unit not in ("position", "velocity", "displacement")] or [""]
        # Stereo PIV has three components on a plane.
        places = "xyz" if width > 5 else "xy"
        return [f"{n} [{units[0]}]" for n in places] + [f"{n} [{units[-1]}]" for n in "uvw"[: width - len(places)]]
    if titles := re.search(r"^x \[\w+\].*", head, re.M | re.I) if "vector type" in head.lower() else None:
        return re.findall(r"\w[^,;\t[]*\[[^]]*\]", titles[0])  # With blanks between them, only units end the names.
    if header and "PIVlab" not in header[0] and "FRAME" not in header[0]:
        return [name.lstrip("# ") for name in header]
    return ["x", "y", "u", "v", *(["vector type"] if "PIVlab, ASCII" in head and width > 4 else []), *[""] * width][
        :width
    ]


def _cloud(path: Path, head: str, names: Callable[[list[str], int], list[str]]) -> Cloud:
    table, units = {}, {}
    for title, values in read_under(path, names).items():
        name, bracketed, bare = _NAME_AND_UNIT.fullmatch(title.strip()).groups()  # type: ignore[union-attr]
        is_component = title.lower().startswith("v") and name.lower() in ("x", "y", "z")
        name = "uvw"["xyz".index(name.lower())] if is_component else name.lower()
        name = name if name in (*"xyzuvw", *_IS_MEASURED) else title
        table[name], units[name] = values, (bracketed or bare or "").lower()
    components = [name for name in "uvw" if name in table]
    velocity = np.array([table[name] for name in components])
    measured = ~(np.abs(velocity) > _NO_VECTOR).any(0)
    for flag in _IS_MEASURED.keys() & table.keys():
        measured &= _IS_MEASURED[flag](table[flag])
    if "#DaVis" in head or ("velocity u [" in head.lower() and "isvalid" not in head.lower()):
        measured &= velocity.any(0)  # Without a flag, DaVis writes zeros.
    pulses = re.search(r'MicrosecondsPerDeltaT="([\d.]*[1-9][\d.]*)"', head)
    for name in components:
        is_shift = pulses and units[name] == "pixel"
        factor = 1e6 / float(pulses[1]) if pulses and is_shift else speed_factor(units.get("x", ""), units[name])
        table[name] = np.where(measured, table[name] * factor, np.nan)
    # DaVis's flag holds for a concentration in the same file too, so it stays.
    table = {name: values for name, values in table.items() if name == "isvalid" or name not in _IS_MEASURED}
    return arrange_table(table, str(path)).cloud(0)
