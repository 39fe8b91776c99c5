"""Reading a table however a spreadsheet or a person saved it."""

import csv
import io
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from narravid.errors import Cause, InputError
from narravid.textfiles import read_text


def read_rows(path: Path, key: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells, under the first line that has the column `key`.

    Column names are in lower case with underscores. Blank rows are passed over.
    """
    text = read_text(path)
    try:
        delimiter = _delimiter(text, key)
        rows = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        header = next(names for row in rows if key in (names := _names(row)))
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error(f"line {rows.line_num} has more cells than the header")
            if any(cells) and _names(row) != header:
                yield rows.line_num, dict(zip_longest(header, cells[: len(header)], fillvalue=""))
    except csv.Error as error:
        raise InputError(Cause.DAMAGED, str(error)) from error


def _delimiter(text: str, key: str) -> str:
    for line in text.split("\n", 50)[:50]:
        for delimiter in ",\t;|":
            if key in _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))):
                return delimiter
    raise csv.Error(f"no header with the column {key}")


def _names(row: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in row]
