"""What the names of arrays mean, and which array is the concentration."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from .errors import InputError

USUAL_NAMES = ("c", "concentration", "conc", "dye", "tracer", "scalar", "t", "s")
COORDINATES = ("x", "y", "z")

_UNITS = re.compile(r"\s*(\(.*\)|\[.*\])\s*$")
_NO_CANDIDATE = re.compile(
    r"[xyz]|time|timevalue|.*:\d+"
    r"|vtk.*|(gmsh|medit):.*|(global|pedigree)?_?(cell|point|node|element|object|block|patch|proc|process)_?ids?"
)
_CHOOSE = "Name the concentration with array= or --array."


def plain(name: str) -> str:
    """A name without its letter case and units: 'Dye (mg/L)' is 'dye'."""
    return _UNITS.sub("", name).strip().lower()


def choose_array(components: Mapping[str, int], wanted: str | None, label: str) -> str:
    """The concentration's name, among arrays given with their numbers of components."""
    scalars = [name for name, count in components.items() if count == 1 and not _NO_CANDIDATE.fullmatch(plain(name))]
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
        self._wanted = wanted
        self.name: str | None = None

    def among(self, components: Mapping[str, int], label: str) -> str:
        if self.name is None:
            self.name = choose_array(components, self._wanted, label)
        elif components.get(self.name) != 1:
            raise InputError(
                f"{label} lacks the scalar array {self.name!r} that earlier steps have, so it may be incomplete. "
                "Write it again, or leave it out of the series."
            )
        return self.name


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
