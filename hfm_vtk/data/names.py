"""What the names of arrays mean, and which array is the concentration."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ..core.errors import InputError
from .missing import is_flag

USUAL_NAMES = ("c", "concentration", "conc", "dye", "tracer", "scalar", "t", "s")
COORDINATES = ("x", "y", "z")

# The original Hidden Fluid Mechanics code ends every name in _star.
_UNITS = re.compile(r"\s*(_?\(.*\)|\[.*\]|_star)\s*$", re.I)
_LENGTH = r"([ _/]+(in )?([mcnu\u00b5\u03bc\ufffd]?m|px|pixels?|[dhl]))?"
_PLACE = r"(pos|position|coord|coords|coordinates?|points?|centroid|cent(er|re))"
_AXES = {
    axis: re.compile(rf"({axis}([ _-]?{_PLACE})?|{_PLACE}[ _:.[-]?({axis}|{index}(?<=[:_].))\]?){_LENGTH}")
    for index, axis in enumerate(COORDINATES)
}
_TIME = re.compile(
    r"(times?|(flow|sim|simulation|solution|physical|elapsed)[ _-]?time|time_?(value|stamp)s?|t)"
    r"([ _/]+(in )?([mu]?s|sec|min))?"
)
_COUNTER = re.compile(r"(frame|(time)?[ _]?step|snapshot)[ _]?(no\.?|number|index|id)?")
_NO_CANDIDATE = re.compile(
    r"[xyz]|time|timevalue|.*:\d+|id|index|row|(cell|node)number|(cell|point|node) id|time ?step|frame|step"
    r"|vtk.*|(gmsh|medit|avsucd|nastran|netgen|su2|tetgen|ugrid):.*|(cell|point)_tags"
    r"|(global|pedigree)?_?(cell|point|node|element|object|block|patch|proc|process)[_ ]?ids?"
)
_CHOOSE = "Name the concentration with array= or --array."


def plain(name: str) -> str:
    """A name without its letter case and units: 'Dye (mg/L)' is 'dye'."""
    return _UNITS.sub("", name).strip().lower()


def axis_of(name: str) -> str | None:
    """The coordinate that a name stands for: x for 'X [mm]', 'x_mm', 'Points:0' or 'x-coordinate'."""
    spellings = (plain(name), name.strip().lower())
    return next((axis for axis, pattern in _AXES.items() if any(map(pattern.fullmatch, spellings))), None)


def time_names(names: Iterable[str]) -> list[str]:
    """The names that may mean time, the surest first. The last may be a capital T, which is often a temperature."""
    kelvin = re.compile(r"T\s*[([](K|.?C|deg.*)[)\]]")
    found = [name for name in names if _TIME.fullmatch(plain(name)) and not kelvin.fullmatch(name)]
    return sorted(found, key=lambda name: (name == "T", plain(name) == "t", name != name.lower(), name != "time"))


def is_counter(name: str) -> bool:
    """Whether a column numbers the snapshots, which gives their order but not their times."""
    return _COUNTER.fullmatch(plain(name)) is not None


def may_order_rows(name: str) -> bool:
    return bool(time_names([name])) or is_counter(name)


def _is_bookkeeping(name: str) -> bool:
    return bool(_NO_CANDIDATE.fullmatch(plain(name))) or is_flag(name)


def choose_array(components: Mapping[str, int], wanted: str | None, label: str) -> str:
    """The concentration's name, among arrays given with their numbers of components."""
    scalars = [name for name, count in components.items() if count == 1 and not _is_bookkeeping(name)]
    offer = f"Its scalar arrays are {listed(scalars)}. {_CHOOSE}" if scalars else "It has no scalar array: export one."
    if wanted is None:
        usual = scalars if len(scalars) == 1 else [name for name in scalars if plain(name) in USUAL_NAMES]
        if len(usual) != 1:
            raise InputError(f"Cannot tell which array of {label} is the concentration. {offer}")
        return usual[0]
    matches = [wanted] if wanted in components else [name for name in components if plain(name) == wanted.lower()]
    if len(matches) != 1:
        raise InputError(f"{label} has no array {wanted!r}. {offer}")
    if components[matches[0]] != 1:
        raise InputError(f"{wanted!r} in {label} is a vector of {components[matches[0]]} components. {offer}")
    return matches[0]


class ArrayChoice:
    """Chooses the concentration at the first step, and holds every later step to it."""

    def __init__(self, wanted: str | None = None) -> None:
        self.wanted = wanted
        self.name: str | None = None

    def among(self, components: Mapping[str, int], label: str) -> str:
        if self.name is None:
            self.name = choose_array(components, self.wanted, label)
        elif components.get(self.name) != 1:
            raise InputError(
                f"{label} lacks the scalar array {self.name!r} that earlier steps have, so it may be incomplete. "
                "Write it again, or leave it out of the series."
            )
        return self.name


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
