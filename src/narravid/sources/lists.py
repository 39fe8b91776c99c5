"""Lists of ids or addresses: HowTo100M's own, a subset's `sampled.txt`, and those people type."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from narravid.delimited import has_column, read_cells, read_rows
from narravid.errors import Cause, InputError
from narravid.records import Source
from narravid.sources.addresses import as_address, as_id, is_address, stem_of, without_credentials
from narravid.sources.tasks import task_names_beside

LIST_EXTENSIONS = (".csv", ".tsv", ".txt", ".list", ".lst")

# Of several in one table, the first is read: an address says more than the id beside it.
_COLUMNS = ("url", "video_url", "address", "link", "video_id", "youtube_id", "video_path", "id")
_MAX_TITLE_LINES = 50
_YOUTUBE_ID_LENGTH = 11
# A spreadsheet takes an id that starts with a hyphen for a formula, and leaves "#NAME?".
_COMMENT = re.compile(r"#(?![A-Z]+[?!]$)")


def read_video_list(path: Path) -> Iterator[Source]:
    """Each row's video, with its task, category and rank where the list has them."""
    tasks = None
    for line, name, row in _entries(path):
        if tasks is None:
            tasks = task_names_beside(path) if "task_id" in row else {}
        task_id = row.get("task_id", "")
        yield source_named(
            name,
            task=row.get("task") or tasks.get(task_id, task_id) or None,
            category=row.get("category_1") or row.get("category") or None,
            rank=_rank(row.get("rank", ""), line),
        )


def read_names(path: Path) -> Iterator[str]:
    """Each row's id or address alone, which is much quicker."""
    return (name for _, name, _ in _entries(path))


def source_named(name: str, **facts: Any) -> Source:
    """A video known by its id, or by an address, which gives it an `id` but no `site_id`."""
    if is_address(name):
        return Source(stem_of(without_credentials(name)), address=name, **facts)
    return Source(name, site_id=name, **facts)


def _entries(path: Path) -> Iterator[tuple[int, str, dict[str, str]]]:
    columns = [column for column in _COLUMNS if has_column(path, column)]
    return _under_header(path, columns) if columns else _without_header(path)


def _under_header(path: Path, columns: list[str]) -> Iterator[tuple[int, str, dict[str, str]]]:
    for line, row in read_rows(path, tuple(columns)):
        cell = row.get(columns[0]) or next(filter(None, map(row.get, columns)), "")
        if name := as_id(cell) or as_address(cell):
            yield line, name, row
        elif not _COMMENT.match(cell):
            raise _not_a_video(cell, line)


def _without_header(path: Path) -> Iterator[tuple[int, str, dict[str, str]]]:
    rows = (row for row in read_cells(path) if not _COMMENT.match(row[1][0]))
    top = list(islice(rows, _MAX_TITLE_LINES))
    first, column = _first_video([cells for _, cells in top])
    for line, cells in chain(top[first:], rows):
        cell = cells[column] if column < len(cells) else ""
        if not (name := as_id(cell) or as_address(cell)):
            raise _not_a_video(cell, line)
        yield line, name, {}


def _first_video(rows: list[list[str]]) -> tuple[int, int]:
    """Its row and column. One lone word above YouTube's ids or addresses is a title too."""
    words = [row for row, cells in enumerate(rows) if as_id(cells[0])]
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if len(as_id(cell) or "") == _YOUTUBE_ID_LENGTH or as_address(cell):
                others = [n for n in words if len(as_id(rows[n][0]) or "") != _YOUTUBE_ID_LENGTH]
                return (
                    (min(row, others[0]), 0) if column == 0 and len(others) > 1 else (row, column)
                )
    return words[0] if words else 0, 0


def _not_a_video(cell: str, line: int) -> InputError:
    message = f"line {line}: {without_credentials(cell)[:80]!r} is neither an id nor an address"
    if cell.startswith(("#", "=")):
        message += "; a spreadsheet took the id for a formula, so open that column as text"
    return InputError(Cause.DAMAGED, message)


def _rank(cell: str, line: int) -> int | None:
    if match := re.fullmatch(r"([0-9]{1,9})(?:[.,]0+)?", cell):
        return int(match[1])
    if cell:
        raise InputError(Cause.DAMAGED, f"line {line}: the rank {cell[:80]!r} is no whole number")
    return None
