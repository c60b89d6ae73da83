"""CSV, TSV and other text tables, with one row a sample."""

from __future__ import annotations

import csv
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ....core.errors import InputError
from ....data.cloud import Arrangement
from ....data.names import may_order_rows, time_names
from ....data.rows import arrange_table
from ....data.times import by_time_in_name
from .. import Series, Step, damaged
from .named import column_names, series_of
from .table_text import BLANKS, COMMENT, Dialect, decimal_mark, find_dialect, is_number, split

_HEAD_LINES = 300
_LONGEST_LINE = 100_000
_GROUPING = "'\u2019\u00a0\u202f "
_MISSING = ("", "-", "--", "nan", "-nan(ind)", "na", "n/a", "#n/a", "null", "none")


def open_text(path: Path) -> IO[str]:
    return path.open(encoding="utf-8-sig", errors="replace")


def _dialect_of(path: Path) -> Dialect:
    try:
        with open_text(path) as text:
            head = list(islice(iter(partial(text.readline, _LONGEST_LINE), ""), _HEAD_LINES))
        return find_dialect([line.rstrip("\n") for line in head], str(path))
    except csv.Error as error:
        raise damaged(path, error) from error


def read_columns(path: Path, usual: Sequence[str]) -> dict[str, np.ndarray]:
    """A table that holds no samples. Without a header, it has the `usual` columns."""
    dialect = _dialect_of(path)
    names = dialect.names or list(usual)
    if len(names) != dialect.width or len(set(filter(None, names))) < sum(map(bool, names)):
        raise InputError(f"{path} does not tell its {dialect.width} columns apart. Head them {', '.join(usual)}.")
    return _columns(path, dialect, names)


def read_under(path: Path, naming: Callable[[list[str], int], list[str]]) -> dict[str, np.ndarray]:
    """A table whose columns `naming` names, from what looks like its header and the number of values in a row."""
    dialect = _dialect_of(path)
    names = naming(dialect.names, dialect.values_in_row)
    return _columns(path, dialect._replace(width=len(names)), names)


def open_series(path: Path) -> Series:
    dialect = _dialect_of(path)
    names = column_names().of_table(dialect.names, dialect.width, str(path))

    def arranged() -> Arrangement:
        return arrange_table(_columns(path, dialect, names), str(path))

    if not any(map(may_order_rows, names)) and not by_time_in_name(names, str(path)):
        return Series([Step(str(path), lambda: arranged().cloud(0))], [path])
    return series_of(path, arranged)


def _columns(path: Path, dialect: Dialect, names: list[str]) -> dict[str, np.ndarray]:
    """The named columns of numbers, without the rows that hold none: notes, gaps and repeated headers."""
    mark = decimal_mark(dialect.cells, dialect.separator)
    table = _parsed(path, dialect, mark)
    texts = {index: _as_text(table[index], mark) for index in table if table[index].dtype.kind not in "fiu"}
    mark = decimal_mark(dialect.cells + [c for text in texts.values() for c in text.unique()[:1000]], dialect.separator)
    numbers = [_as_numbers(texts[index], mark) if index in texts else table[index].to_numpy(float) for index in table]
    known = np.array([~np.isnan(column) for column in numbers])
    data = np.asarray(known.any(axis=0))
    if 0 in texts:
        data &= ~texts[0].str.match(COMMENT).to_numpy(bool)
    if (known[-1] & data).any():
        raise _bad_line(path, dialect, int((known[-1] & data).argmax()), f"more than {dialect.width} values")
    _check_short_rows(path, dialect, data, ~known[-2])
    columns = {}
    for index, name in enumerate(names):
        words = data & ~known[index] & (index in texts and ~texts[index].str.lower().isin(_MISSING).to_numpy())
        labels = words.sum() > (known[index] & data).sum()
        if name and words.any() and not labels:
            row = int(words.argmax())
            raise _bad_line(path, dialect, row, f"{texts[index].iloc[row]!r} for {name!r}, which is not a number")
        if name and not labels:
            columns[name] = numbers[index][data]
    if time_names(names) and not any(map(may_order_rows, columns)):
        raise InputError(
            f"The times in {path}, {time_names(names)[0]!r}, are text. Save them as numbers, such as seconds, "
            "or leave that column's name empty in --columns, as in ,x,y,c."
        )
    return columns


def _parsed(path: Path, dialect: Dialect, mark: str) -> Any:
    """A row for each line, with one spare column that shows a row that is too long."""
    with open_text(path) as text, warnings.catch_warnings():
        # Both warn of what is checked afterwards: text among numbers, and further cells.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("ignore", pd.errors.ParserWarning)
        for _ in range(dialect.first_row):
            text.readline()
        try:
            table = pd.read_csv(
                text,
                sep=r"\s+" if dialect.separator == BLANKS else dialect.separator,
                decimal="." if mark == dialect.separator else mark,
                names=range(max(dialect.width, dialect.padded_width) + 1),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                on_bad_lines="error",
            )
        except pd.errors.ParserError as error:
            cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + dialect.first_row), str(error))
            raise damaged(path, cause.split("C error: ")[-1]) from error
    return table.iloc[:, : dialect.width + 1]


def _as_text(column: Any, mark: str) -> Any:
    """pandas parses in chunks, so a column with text in one chunk has numbers from the others."""
    cells = [cell.strip() if isinstance(cell, str) else str(cell).replace(".", mark) for cell in column.tolist()]
    return pd.Series(cells, dtype=object)


def _as_numbers(text: Any, mark: str) -> np.ndarray:
    """NaN for what is no number. The other mark counts only between groups of three digits."""
    grouping = re.escape(_GROUPING + ("." if mark == "," else ","))
    grouped = text.str.fullmatch(rf"[-+\u2212]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+({re.escape(mark)}\d*)?")
    text = text.mask(grouped, text[grouped].str.replace(f"[{grouping}]", "", regex=True))
    spelling = str.maketrans({"\u2212": "-", "D": "e", "d": "e", **({",": ".", ".": "?"} if mark == "," else {})})
    return pd.to_numeric(text.str.translate(spelling), errors="coerce").to_numpy(float)


def _check_short_rows(path: Path, dialect: Dialect, data: np.ndarray, open_ended: np.ndarray) -> None:
    """A short last row was cut off. Where blanks separate the cells, a short row does not tell which one it lacks."""
    suspects = data & open_ended
    if dialect.separator != BLANKS:
        suspects[:-1] = False
    if not suspects.any():
        return
    with open_text(path) as text:
        for row, (line, suspect) in enumerate(zip(islice(text, dialect.first_row, None), suspects)):
            cells = split(line.rstrip("\n"), dialect.separator) if suspect else []
            ended = line.endswith("\n") and dialect.separator != BLANKS
            if any(map(is_number, cells)) and len(cells) < dialect.width and not ended:
                raise _bad_line(path, dialect, row, f"only {len(cells)} of {dialect.width} values, so it is incomplete")


def _bad_line(path: Path, dialect: Dialect, row: int, fault: str) -> InputError:
    return InputError(f"Line {dialect.first_row + row + 1} of {path} has {fault}. Correct or remove that line.")
