"""Reading the text and JSON files that lie beside videos, within the limits."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from narravid.errors import Cause, InputError
from narravid.limits import MAX_NESTING, MAX_SIDECAR_BYTES

_MAX_BYTES_READ_WHOLE = 8 * 2**20
# Cyrillic or Chinese in an old encoding reads as runs of accented letters, as no language has.
_OTHER_SCRIPT = re.compile("[^\x00-\x7f\xa0…—•]{5}")


def read_text(path: Path) -> str:
    """Return a file's text, with Unix line ends and no byte-order marks, or raise `InputError`."""
    return read_any_text(path)[0]


def read_any_text(path: Path) -> tuple[str, bool]:
    """The text, and whether it was Unicode. If not, it is taken for a Western code page."""
    import ftfy.badness  # slow to import, and listing a folder does not need it

    try:
        if path.stat().st_size > MAX_SIDECAR_BYTES:
            raise InputError(Cause.OVER_LIMIT, f"larger than {MAX_SIDECAR_BYTES // 2**20} MB")
        if not path.is_file():
            raise InputError(Cause.UNREADABLE, "not a regular file")
        text, encoding = ftfy.guess_bytes(path.read_bytes())
    except OSError as error:
        raise InputError(Cause.UNREADABLE, str(error)) from error
    except UnicodeError as error:
        raise InputError(Cause.DAMAGED, f"the text is cut short or damaged: {error}") from error
    is_unicode = encoding.startswith("utf")
    # One broken byte has the rest of a UTF-8 file read as "Ã©" and the like, which ftfy knows.
    if not is_unicode and (_OTHER_SCRIPT.search(text) or ftfy.badness.is_bad(text)):
        raise InputError(Cause.NOT_SUBTITLES, "its encoding cannot be told: save it as UTF-8")
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise InputError(Cause.EMPTY_FILE, "the file is empty")
    return text, is_unicode


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The same text as a stream, for a file of any size. A large one must be UTF-8 or UTF-16."""
    try:
        if path.stat().st_size <= _MAX_BYTES_READ_WHOLE:
            yield io.StringIO(read_text(path))
            return
        with path.open("rb") as file:
            is_wide = file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            yield io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig")
    except OSError as error:
        raise InputError(Cause.UNREADABLE, str(error)) from error
    except UnicodeError as error:
        raise InputError(Cause.DAMAGED, "its encoding cannot be told: save it as UTF-8") from error


def parse_json(text: str, *, if_invalid: Cause) -> object:
    """Return the value of a JSON text, or raise `InputError`."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise InputError(if_invalid, f"not valid JSON: {error}") from error
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    if level:
        raise too_deep()
    return value


def too_deep() -> InputError:
    return InputError(Cause.OVER_LIMIT, f"nested more than {MAX_NESTING} levels deep")
