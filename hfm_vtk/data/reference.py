"""A known flow to compare a model with, and which of a file's arrays hold it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from .names import USUAL_NAMES, listed, plain

_VELOCITY = r"velocity|vel|u|v"
COMPARED = ("velocity", "pressure", "concentration")
_SCALAR_NAMES = {"pressure": ("p", "pressure"), "concentration": USUAL_NAMES}
_COMPONENT_NAMES = [
    rf"{letter}|({_VELOCITY})[ _:.]?({axis}|{index}|{letter})|{axis}[ _-]?velocity|sv_{letter}"
    for index, (letter, axis) in enumerate(zip("uvw", "xyz"))
]


class Reference(NamedTuple):
    """Fields at one time. NaN marks what is not known, such as the third component of planar PIV."""

    time: float
    points: np.ndarray  # (n, 3)
    weights: np.ndarray  # (n,), the length, area or volume that each point stands for
    fields: dict[str, np.ndarray]  # velocity (n, 3), pressure (n,), concentration (n,), or some of them


def choose_arrays(
    components: Mapping[str, int], wanted: Mapping[str, str | None], label: str, only: Collection[str] = COMPARED
) -> dict[str, list[str | None]]:
    """The arrays of each field that is there: one, or for a velocity in components a name or None for each axis."""
    chosen = {}
    for field in only:
        name = wanted.get(field)
        arrays = _usual(field, components, label) if name is None else _named(field, name, components, label)
        if any(arrays):
            chosen[field] = arrays
    if not chosen:
        raise InputError(
            f"{label} has no array with a usual name; it has {listed(components) or 'none'}. "
            f"Name them with {' or '.join(f'--{field}-array' for field in only)}."
        )
    return chosen


def _usual(field: str, components: Mapping[str, int], label: str) -> list[str | None]:
    def only(pattern: str, counts: tuple[int, ...] = (1,)) -> str | None:
        matches = [name for name, count in components.items() if count in counts and re.fullmatch(pattern, plain(name))]
        if len(matches) > 1:
            raise InputError(f"The {field} in {label} could be any of {listed(matches)}. Choose with --{field}-array.")
        return matches[0] if matches else None

    if field != "velocity":
        return [only("|".join(_SCALAR_NAMES[field]))]
    vector = only(_VELOCITY, (2, 3))
    return [vector] if vector else [only(pattern) for pattern in _COMPONENT_NAMES]


def _named(field: str, text: str, components: Mapping[str, int], label: str) -> list[str | None]:
    names = [text] if text in components else [name.strip() for name in text.split(",")]
    counts = [components.get(name) for name in names if name]
    if field == "velocity":
        suitable = counts in ([2], [3]) if len(names) == 1 else len(names) <= 3 and set(counts) == {1}
        expected = "a vector, or its components as in u,v"
    else:
        suitable, expected = len(names) == 1 and counts == [1], "a scalar"
    if not suitable:
        raise InputError(f"--{field}-array is {text!r}. Name {expected}; {label} has {listed(components)}.")
    return [name or None for name in names]
