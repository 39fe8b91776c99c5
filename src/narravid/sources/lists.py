"""Lists of ids or addresses: HowTo100M's own, a subset's `sampled.txt`, and those people type."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from narravid.delimited import has_column, read_cells, read_rows
from narravid.errors import Cause, InputError
from narravid.records import Source
from narravid.sources.addresses import as_address, as_id, is_address, stem_of, without_credentials
from narravid.sources.names import VIDEO_EXTENSIONS, split_name
from narravid.sources.tasks import lone_heading, plain_number, task_names_beside
from narravid.textfiles import open_text

# A line's number, the id or address on it, and its cells where there is a header.
_Entry = tuple[int, str, dict[str, str]]

LIST_EXTENSIONS = (".csv", ".tsv", ".txt", ".list", ".lst")

# Of several in one table, the first is read: an address says more than the id beside it.
_COLUMNS = ("url", "video_url", "address", "link", "video_id", "youtube_id", "video_path", "id")
_MAX_TITLE_LINES = 50
_YOUTUBE_ID_LENGTH = 11
_PLAIN_HEADER = re.compile(r"\A(?:video_path|video_id(?:,category_1,category_2,rank,task_id)?)\n")
_PLAIN_ROW = re.compile(r"^([\w-]{11})(?:\.mp4|\.webm|\.mkv|,.*,\d+)?$", re.ASCII | re.MULTILINE)
# A spreadsheet takes an id that starts with a hyphen for a formula, and leaves "#NAME?".
_COMMENT = re.compile(r"#(?![A-Z]+[?!]$)")
# Nor is a path or an unusable address passed over as a title.
_NO_TITLE = re.compile(r"#NAME\?|=-|\.*/|\w+://")


def read_video_list(path: Path) -> Iterator[Source]:
    """Each row's video, with its task, category and rank where the list has them."""
    tasks = None
    for line, name, row in _entries(path):
        if tasks is None:
            tasks = task_names_beside(path) if "task_id" in row else {}
        task_id = plain_number(row.get("task_id", ""))
        yield source_named(
            name,
            task=row.get("task") or tasks.get(task_id, task_id) or None,
            category=row.get("category_1") or row.get("category") or None,
            rank=_rank(row.get("rank", ""), line),
        )


def read_names(path: Path) -> Iterator[str]:
    """Each row's id or address alone. A list just like HowTo100M's is read in one sweep."""
    with open_text(path) as file:
        text = _PLAIN_HEADER.sub("", file.read(), count=1).rstrip("\n")
    if len(ids := _PLAIN_ROW.findall(text)) == text.count("\n") + 1:
        return iter(ids)
    return (name for _, name, _ in _entries(path))


def source_named(name: str, **facts: Any) -> Source:
    """A video known by its id, or by an address, which gives it an `id` but no `site_id`."""
    if is_address(name):
        return Source(stem_of(without_credentials(name)), address=name, **facts)
    return Source(name, site_id=name, **facts)


def _entries(path: Path) -> Iterator[_Entry]:
    with open_text(path) as file:
        top = list(islice(file, _MAX_TITLE_LINES))
        if (heading := lone_heading(top, _COLUMNS)) is not None:
            # Lists that were joined repeat their heading.
            again = _first_cell(top[heading])
            entries = _of_lines(chain(top[heading + 1 :], file), heading + 2)
            yield from (entry for entry in entries if entry[1] != again)
        elif columns := [column for column in _COLUMNS if has_column(path, column)]:
            yield from _of_table(path, columns)
        elif column := _column_of_videos(path):
            for line, cells in read_cells(path):
                yield from _of_lines(cells[column : column + 1] or ["?"], line)
        else:
            title = _title_lines([_first_cell(line) for line in top])
            yield from _of_lines(chain(top[title:], file), title + 1)


def _of_table(path: Path, columns: list[str]) -> Iterator[_Entry]:
    for line, row in read_rows(path, tuple(columns)):
        cell = row.get(columns[0]) or next(filter(None, map(row.get, columns)), "")
        if next(iter(row.values())).lower() == "total":  # a spreadsheet's last row
            continue
        if name := as_id(cell) or as_address(cell):
            yield line, name, row
        elif not _COMMENT.match(next(iter(row.values()))):
            raise _not_a_video(cell, line)


def _of_lines(lines: Iterable[str], first: int) -> Iterator[_Entry]:
    """A plain list is not read as a table, since addresses hold commas too."""
    for number, line in enumerate(lines, first):
        if name := as_id(line.rstrip()) or as_id(cell := _first_cell(line)) or as_address(cell):
            yield number, name, {}
        elif cell and not _COMMENT.match(cell):
            raise _not_a_video(cell, number)


def _first_cell(line: str) -> str:
    cell = re.split(r"\t|\s#", line.strip())[0].strip(" ,;|")
    if quoted := re.match(r'"([^"]*)"', cell):
        return quoted[1].strip()
    before = re.split("[,;|]", cell)[0].strip()
    is_whole = "://" not in before or split_name(before)[1] in VIDEO_EXTENSIONS
    return before if is_whole else cell


def _column_of_videos(path: Path) -> int:
    """In CrossTask's lists the id comes second."""
    rows = (cells for _, cells in islice(read_cells(path), _MAX_TITLE_LINES))
    columns = (n for cells in rows for n, cell in enumerate(cells) if _is_surely_a_video(cell))
    return min(columns, default=0)


def _title_lines(cells: list[str]) -> int:
    """How many lines stand above the first video. One lone word above sure ones is a title too."""
    sure = [line for line, cell in enumerate(cells) if _is_surely_a_video(cell)]
    words = [line for line, cell in enumerate(cells) if as_id(cell) and line not in sure]
    sure += [line for line, cell in enumerate(cells) if _NO_TITLE.match(cell)]
    is_title = sure and len(words) == 1 and cells[words[0]].replace("_", "").isalpha()
    return min(sure if is_title else sure + words, default=0)


def _is_surely_a_video(cell: str) -> bool:
    return len(as_id(cell) or "") == _YOUTUBE_ID_LENGTH or as_address(cell) is not None


def _not_a_video(cell: str, line: int) -> InputError:
    message = f"line {line}: {without_credentials(cell)[:80]!r} is neither an id nor an address"
    if cell.startswith(("#", "=")):
        message += "; a spreadsheet took the id for a formula, so open that column as text"
    return InputError(Cause.DAMAGED, message)


def _rank(cell: str, line: int) -> int | None:
    if match := re.fullmatch("[0-9]{1,9}", plain_number(cell)):
        return int(match[0])
    if cell:
        raise InputError(Cause.DAMAGED, f"line {line}: the rank {cell[:80]!r} is no whole number")
    return None
