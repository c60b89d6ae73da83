"""The user's names for the columns of a table, or for the arrays of a file, where its own do not tell."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..core.errors import InputError
from .names import listed, plain


class ColumnNames:
    """From "x=Pos X,time=3", which picks columns by name or number, or from "t,x,y,c", which names all in order."""

    def __init__(self, given: str | Mapping[str, str | int] | Sequence[str] | None = None) -> None:
        if isinstance(given, str) and "=" in given:
            pairs = [pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", given)]
            given = {meaning: name for meaning, _, name in pairs}
        elif isinstance(given, str):
            given = given.split(",")
        picks = given.items() if isinstance(given, Mapping) else ()
        self._picked = {_meaning(meaning): str(name).strip() for meaning, name in picks}
        self._in_order = [] if isinstance(given, Mapping) else [_meaning(name) for name in given or ()]

    def of_table(self, header: Sequence[str], width: int, label: str) -> list[str]:
        """A name for each column, and "" for one to skip."""
        if self._in_order:
            if len(self._in_order) != width:
                raise InputError(f"{label} has {width} columns, but --columns names {len(self._in_order)}. Name each.")
            return self._distinct(self._in_order, label)
        if not header and not self._picked:
            raise InputError(
                f"{label} has no header. Name its {width} columns with columns= or --columns, as in t,x,y,c."
            )
        return self.of_arrays(header or [f"column {index + 1}" for index in range(width)], label)

    def of_arrays(self, names: Sequence[str], label: str) -> list[str]:
        """The names with the user's in their place, and "" for one that a picked column displaces."""
        renamed = ["" if _meaning(name) in self._picked else name for name in names]
        for meaning, wanted in self._picked.items():
            renamed[_position(wanted, names, label)] = meaning
        return self._distinct(renamed, label)

    @staticmethod
    def _distinct(names: list[str], label: str) -> list[str]:
        twice = sorted({name for name in names if name and names.count(name) > 1})
        if twice:
            raise InputError(f"{label} has several columns named {listed(twice)}. Name each in order with --columns.")
        return names


def _meaning(name: str) -> str:
    return "time" if name.strip() == "t" else name.strip()


def _position(wanted: str, names: Sequence[str], label: str) -> int:
    if wanted in names:
        return names.index(wanted)
    if wanted.isdecimal() and 0 < int(wanted) <= len(names):
        return int(wanted) - 1
    matches = [index for index, name in enumerate(names) if wanted.lower() in (plain(name), name.lower())]
    if len(matches) != 1:
        raise InputError(f"{label} has no column {wanted!r}. In --columns, choose among {listed(names)}.")
    return matches[0]
