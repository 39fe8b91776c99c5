"""Task tables: one name a line, HowTo100M's `task_ids.csv`, or a table with a header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from narravid.delimited import has_column, read_cells, read_rows
from narravid.errors import Cause, InputError
from narravid.plain_text import one_line
from narravid.textfiles import read_text

TASK_IDS = "task_ids.csv"

_NAME_COLUMNS = ("task", "task_name", "name", "title")
_MAX_TITLE_LINES = 50
_NUMBERED = re.compile(r"\s*\"?[0-9][0-9.,E+ ]*\"?\s*[\t,;|]")
_SPREADSHEET_NUMBER = re.compile(r"([0-9]{1,3}(?:[,. ][0-9]{3})+|[0-9]+)(?:[.,]0{1,2})?")


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    name: str
    category_1: str = ""
    category_2: str = ""


def read_tasks(path: Path) -> list[Task]:
    """A table's tasks. Those without an id are numbered from 0."""
    tasks = [
        Task(
            plain_number(row.get("task_id") or row.get("id") or str(number)),
            name,
            *_categories(row),
        )
        for number, row in enumerate(_rows(path))
        if (name := one_line(next(filter(None, map(row.get, _NAME_COLUMNS)), "")))
    ]
    names: dict[str, str] = {}
    for task in tasks:
        if names.setdefault(task.id, task.name) != task.name:
            raise InputError(Cause.DAMAGED, f"two tasks have the id {task.id}")
    return tasks


def task_table(tasks: list[Task]) -> list[tuple[str, str]]:
    """Rows as HowTo100M's have them. Only a header tells ids other than numbers from names."""
    header = [] if all(task.id.isdecimal() for task in tasks) else [("task_id", "task")]
    return [*header, *((task.id, task.name) for task in tasks)]


def task_tables_beside(video_list: Path) -> tuple[Path, Path]:
    """Where a list's task names may be: in a table of its own, or else in its folder's."""
    return video_list.with_name(f"{video_list.stem}.{TASK_IDS}"), video_list.with_name(TASK_IDS)


def task_names_beside(video_list: Path) -> dict[str, str]:
    if not (table := next(filter(Path.is_file, task_tables_beside(video_list)), None)):
        return {}
    try:
        return {task.id: task.name for task in read_tasks(table)}
    except InputError as error:
        raise InputError(error.problem.cause, f"{table.name}: {error.problem.message}") from error


def plain_number(cell: str) -> str:
    """A whole number without the separators and zeros that a spreadsheet adds; other text as is."""
    match = _SPREADSHEET_NUMBER.fullmatch(cell)
    return re.sub("[,. ]", "", match[1]) if match else cell


def lone_heading(lines: list[str], headings: tuple[str, ...]) -> int | None:
    """Which line heads a table of one column, if one does."""
    names = ("_".join(_unquoted(line.strip()).lower().split()) for line in lines)
    return next((number for number, name in enumerate(names) if name in headings), None)


def _rows(path: Path) -> Iterator[dict[str, str]]:
    # Names hold commas and quotes, so a plain list is not read as a table.
    lines = [line for line in read_text(path).split("\n") if line.strip("\t ,;|")]
    if (heading := lone_heading(lines[:_MAX_TITLE_LINES], _NAME_COLUMNS)) is not None:
        lines = lines[heading + 1 :]
    elif any(has_column(path, column) for column in (*_NAME_COLUMNS, "category", "category_1")):
        return (row for _, row in read_rows(path, _NAME_COLUMNS))
    elif 2 * sum(bool(_NUMBERED.match(line)) for line in lines) >= len(lines):
        return _numbered_rows(path)
    return ({"task": _unquoted(line)} for line in lines if not line.startswith("#"))


def _numbered_rows(path: Path) -> Iterator[dict[str, str]]:
    has_begun = False
    for line, (id, *name) in read_cells(path):
        if plain_number(id).isdecimal() and any(name):
            has_begun = True
            yield {"task_id": id, "task": ", ".join(filter(None, name))}
        elif has_begun or (name and not id[:1].isalpha()):
            raise InputError(Cause.DAMAGED, f"line {line} is not a task's number and its name")


def _unquoted(line: str) -> str:
    name = line.strip("\t ,;|")
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', name) else name


def _categories(row: dict[str, str]) -> tuple[str, str]:
    return row.get("category_1") or row.get("category", ""), row.get("category_2", "")
