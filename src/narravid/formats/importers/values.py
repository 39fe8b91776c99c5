"""Checking the values in a file, and naming the file and the place of one that is wrong."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    WrapValidator,
)

from narravid.delimited import read_cells, read_rows
from narravid.errors import Cause, InputError, NarravidError
from narravid.limits import MAX_VIDEO_SECONDS
from narravid.plain_text import one_line

log = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
_YOUTUBE_ID = re.compile(r"(?:.*(?:[?&]v=|youtu\.be/))?([\w-]{11})(?:[&?#].*)?", re.ASCII)


def as_text(value: object) -> str:
    """One line of text. Tables that went through pandas hold numbers, and null or NaN for none."""
    if isinstance(value, str):
        return one_line(value)
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, int | float):
        return str(value)
    raise ValueError("a text is expected")


def youtube_id(id_or_address: str | None) -> str | None:
    match = _YOUTUBE_ID.fullmatch((id_or_address or "").strip())
    return match[1] if match else None


def _filled(text: str) -> str:
    if not text:
        raise ValueError("it is empty")
    return text


def _intact(id: str) -> str:
    if re.match(r"=-|#[A-Z]+[?!]", id):
        raise ValueError(f"a spreadsheet took {id!r} for a formula, so open that column as text")
    return id


def _with_decimal_point(value: object) -> object:
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[1-9]\d?,\d{3}", value):
        raise ValueError(f"the comma in {value} may mark thousands: write it with a point or none")
    return value.replace(",", ".")


def _as_list(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _unless_plain(texts: Any, validate: Callable[[Any], Any]) -> Any:
    """Most lists need no mending, and a look at the whole costs far less than one at each."""
    with suppress(TypeError, UnicodeError):
        joined = f" {' '.join(texts)} " if isinstance(texts, list) else ""
        # `str.isprintable` takes five times as long.
        if joined and not joined.encode().translate(None, _PRINTABLE_ASCII) and "  " not in joined:
            return texts
    return validate(texts)


Text = Annotated[str, BeforeValidator(as_text)]
Filled = Annotated[Text, AfterValidator(_filled)]
# Many of YouTube's ids begin with a hyphen.
Id = Annotated[Filled, AfterValidator(_intact)]
Seconds = Annotated[float, Field(ge=0, le=MAX_VIDEO_SECONDS, allow_inf_nan=False)]
# As a spreadsheet writes them.
CellSeconds = Annotated[Seconds, BeforeValidator(_with_decimal_point)]
Column = Annotated[list[T], BeforeValidator(_as_list)]
Texts = Annotated[Column[Text], WrapValidator(_unless_plain)]


def damaged(message: str) -> InputError:
    return InputError(Cause.DAMAGED, message)


@contextmanager
def reading(path: Path | str, *, may_be_empty: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not (may_be_empty and error.problem.cause is Cause.EMPTY_FILE):
            raise NarravidError(f"cannot import {path}: {error.problem.message}") from error


def parse(kind: type[M], value: object, place: object = "") -> M:
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "model_type":
            reason = f"expected the fields {', '.join(kind.model_fields)}"
        parts = [str(place), ".".join(map(str, fault["loc"])), reason]
        raise damaged(": ".join(filter(None, parts))) from error


def parse_rows(kind: type[M], path: Path, key: str = "video_id") -> Iterator[M]:
    """The rows of a table whose header names the fields."""
    with reading(path):
        for line, row in read_rows(path, key):
            yield parse(kind, row, f"line {line}")


def parse_cells(kind: type[M], path: Path, *, may_be_empty: bool = False) -> Iterator[M]:
    """The rows of a table without a header, whose columns are the fields in their order.

    Some field must be no mere text, so that a header, which may reorder them, is refused.
    """
    names = list(kind.model_fields)
    with reading(path, may_be_empty=may_be_empty):
        for index, (line, cells) in enumerate(read_cells(path)):
            try:
                if len(cells) > len(names):
                    raise damaged(f"line {line} has {len(cells)} cells, not {len(names)}")
                yield parse(kind, dict(zip(names, cells, strict=False)), f"line {line}")
            except InputError as error:
                if index:
                    raise
                layout = f"This table has no header, and the columns {', '.join(names)}"
                raise damaged(f"{error.problem.message}. {layout}") from error


def of_one_length(place: object, **columns: list[Any]) -> dict[str, list[Any]]:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{len(column)} {name}" for name, column in columns.items())
        raise damaged(f"{place}: its lists differ in length ({lengths})")
    return columns


def side_by_side(place: object, **columns: list[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*of_one_length(place, **columns).values(), strict=True)


def report_blanks(count: int, what: str, path: Path) -> None:
    if count:
        log.warning(
            "Dropped %s %s without text (null, NaN or blank) in %s", f"{count:,}", what, path
        )
