"""Tables: reading one however a spreadsheet or a person saved it, and writing one for both."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice, zip_longest
from pathlib import Path
from typing import TextIO

from narravid.errors import Cause, InputError
from narravid.textfiles import open_text

Row = tuple[int, list[str]]

# Commas come last, since they also stand in sentences and in numbers.
_DELIMITERS = "\t;|,"
_TELLING_LINES = 50

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
# These begin like a formula but can call nothing: negative numbers, ids and their files' names.
_HARMLESS = re.compile(r"-[\w.-]+")


def read_rows(path: Path, key: str | tuple[str, ...]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells, under the first line that has the column `key`.

    A tuple asks for any one of its columns. Column names are in lower case with underscores.
    Blank rows are passed over.
    """
    keys = (key,) if isinstance(key, str) else key
    with open_text(path) as file:
        head = list(islice(file, _TELLING_LINES))
        above, delimiter = _find_header(head, keys)
        rows = _rows(chain(head[above:], file), delimiter, above)
        header = [_name(cell) for cell in next(rows)[1]]
        if twice := [name for name, count in Counter(header).items() if name and count > 1]:
            raise InputError(Cause.DAMAGED, f"the header has the column {twice[0]} twice")
        for line, cells in rows:
            if len(cells) > len(header):
                raise InputError(Cause.DAMAGED, f"line {line} has more cells than the header")
            # Tables that were joined repeat their header.
            if _name(cells[0]) != header[0] or list(map(_name, cells)) != header:
                yield line, dict(zip_longest(header, cells, fillvalue=""))


def read_cells(path: Path) -> Iterator[Row]:
    """Each row's line number and cells, up to its last full one, in a table without a header.

    Blank rows are passed over, and so is a title above a table of several columns.
    """
    with open_text(path) as file:
        head = list(islice(file, _TELLING_LINES))
        delimiter = _find_delimiter(head)
        lines = chain(head, file)
        rows = _rows(lines, delimiter) if delimiter and delimiter != "\t" else _tabbed_rows(lines)
        yield from dropwhile(lambda row: delimiter and len(row[1]) == 1, rows)


def has_column(path: Path, key: str) -> bool:
    """Whether a table has a header with this column. One that cannot be read has none."""
    try:
        with open_text(path) as file:
            _find_header(list(islice(file, _TELLING_LINES)), (key,))
    except InputError:
        return False
    return True


def escape_formula(cell: str) -> str:
    """A leading apostrophe tells a spreadsheet that what follows is no formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def write_rows(
    file: TextIO, rows: Iterable[Iterable[object]], delimiter: str, line_end: str
) -> None:
    cells = ([escape_formula(c) if isinstance(c, str) else c for c in row] for row in rows)
    csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows(cells)


def _rows(lines: Iterable[str], delimiter: str, above: int = 0) -> Iterator[Row]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in rows:
            if cells := _trimmed(row):
                yield line, cells
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise InputError(Cause.DAMAGED, f"line {line} has a stray quote ({error})") from error


def _tabbed_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Most programs write tabs without quoting, so a quote that wraps no whole cell is text."""
    for number, line in enumerate(lines, 1):
        try:
            row = next(csv.reader([line], delimiter="\t", skipinitialspace=True, strict=True))
        except csv.Error:
            row = line.split("\t")
        if cells := _trimmed(row):
            yield number, cells


def _find_header(lines: list[str], keys: tuple[str, ...]) -> tuple[int, str]:
    """How many lines stand above the header, and its delimiter."""
    for above, line in enumerate(lines):
        for delimiter in reversed(_DELIMITERS):
            if any(_name(cell) in keys for cell in _split(line, delimiter)):
                return above, delimiter
    raise InputError(Cause.DAMAGED, f"no header with the column {' or '.join(keys)}")


def _find_delimiter(lines: list[str]) -> str | None:
    """The one that cuts most lines into equally many cells. A single column has none."""
    lines = [line for line in lines if line.strip(_DELIMITERS + " \n")]

    def agreeing(delimiter: str) -> int:
        widths = Counter(len(_split(line, delimiter)) for line in lines)
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(_DELIMITERS, key=agreeing)
    return best if 2 * agreeing(best) >= len(lines) else None


def _split(line: str, delimiter: str) -> list[str]:
    start = line[: csv.field_size_limit()]
    return _trimmed(next(csv.reader([start], delimiter=delimiter, skipinitialspace=True)))


def _trimmed(row: list[str]) -> list[str]:
    cells = [unescape_formula(cell).strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _name(cell: str) -> str:
    return "_".join(cell.lower().split())
