"""How the text of a table is laid out: its separator, its decimal mark, its header and its first row of data."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from statistics import median_high
from typing import NamedTuple

from ....core.errors import InputError
from ....data.names import axis_of

BLANKS = " "
COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]|#+([,;\t]|$)))")  # A spreadsheet's #VALUE! is none.
_SEPARATORS = ("\t", ";", "|", ",", BLANKS)
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,'\u2019\u00a0\u202f]*|[.,]\d+)([ed][-+\u2212]?\d+)?|[-+]?(nan|inf)", re.I)
_COULD_BE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([.,]\d{3})+")
# A quoted name, or a word with the units that follow it, and COMSOL's "@ t=0.1".
_WORD = re.compile(r'"([^"]*)"|(\S+(?:\s+(?:\([^)]*\)|\[[^\]]*\]))?(?:\s+@\s+\S+(?:(?<=,)\s+\S+)*)?)')
_COLUMN_NUMBER = re.compile(r"\d+[:.)]\s*(?=[^\d\s])|\[\d+\]\s*[=:]?\s*|\(\d+\)\s*")


class Dialect(NamedTuple):
    separator: str
    names: list[str]  # Empty where the table has no header.
    first_row: int  # The index of the line.
    width: int
    padded_width: int  # With the empty cells that spreadsheets leave at the ends of rows.
    cells: list[str]  # The numbers in the first rows.
    values_in_row: int  # The width, whatever the header says.


def split(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        return [quoted or word for quoted, word in _WORD.findall(line)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that the numbers show. 1,250 alone shows nothing, but semicolons are there to leave the comma free."""
    marked = [(cell, "," if cell.rfind(",") > cell.rfind(".") else ".") for cell in cells if re.search("[.,]", cell)]
    sure = [mark for cell, mark in marked if is_number(cell) and not _COULD_BE_THOUSANDS.fullmatch(cell)]
    if sure:
        return max(".,", key=sure.count)
    return "," if separator != "," and any(mark == "," for _, mark in marked) else "."


def find_dialect(lines: Sequence[str], label: str) -> Dialect:
    """From the first lines of a table."""
    sample = [line for line in lines if line.strip()][-20:]
    separator = max(_SEPARATORS, key=lambda mark: sum(_numbers_in(split(line, mark)) for line in sample))
    rows = [split(line, separator) for line in lines]
    counts = [0 if COMMENT.match(line) else _numbers_in(row) for line, row in zip(lines, rows)]
    if max(counts, default=0) < 2:
        raise InputError(f"{label} has no rows of numbers. Give a table in UTF-8 text, with one row a sample.")
    usual = median_high(count for count in counts if count > 1)
    body = next(index for index, count in enumerate(counts) if count >= usual)
    width = _filled_width(rows[body])
    titles = {index: _names(lines[index], separator) for index in range(body) if not counts[index]}
    header = _header(titles, width)
    first = next(index for index in range(0 if header is None else header, body + 1) if counts[index] > 1)
    names = [] if header is None else titles[header][: _filled_width(titles[header])]
    cells = [cell for row in rows[first:] for cell in row if is_number(cell)]
    return Dialect(
        separator, names, body if header is None else first, len(names) or width, len(rows[body]), cells, width
    )


def _names(line: str, separator: str) -> list[str]:
    """Without what solvers put before them, as in '# 1:x 2:y' or '# Columns: x y'."""
    names = split(
        re.sub(r"^\s*[#%]+\s*(columns?|variables|fields)\s*[:=]", "", line, flags=re.I).lstrip("#% "), separator
    )
    names = [name.removeprefix("% ") for name in names]  # A spreadsheet quotes the mark with the name.
    numbers = [_COLUMN_NUMBER.match(name) for name in names if name]
    return [_COLUMN_NUMBER.sub("", name, count=1) for name in names] if all(numbers) else names


def _header(titles: dict[int, list[str]], width: int) -> int | None:
    """The last row that names coordinates; or else the fullest, and the first of those, as units stand below names."""
    with_axes = [index for index, row in titles.items() if len({axis_of(name) for name in row} - {None}) > 1]
    if with_axes:
        return with_axes[-1]
    full = [index for index, row in titles.items() if _filled_width(row) >= width]
    return min(full, key=lambda index: _filled_width(titles[index]) + titles[index].count(""), default=None)


def _numbers_in(row: Sequence[str]) -> int:
    return sum(map(is_number, row))


def _filled_width(row: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)
