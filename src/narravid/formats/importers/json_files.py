"""Reading JSON of any size. Streaming parsers refuse the NaN that Python writes; this takes it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import from_json

from narravid.errors import InputError
from narravid.formats.importers.values import damaged
from narravid.limits import MAX_SIDECAR_BYTES
from narravid.textfiles import open_text, too_deep

_CHARACTERS_AT_ONCE = 2**20
_CONTENT = re.compile(r"\S")
_DECODER = json.JSONDecoder()


def read_members(path: Path) -> Iterator[tuple[str, Any]]:
    """The names and values of the object that a file holds, one at a time."""
    with open_text(path) as file:
        window = _Window(file)
        for _ in window.parts("{", "}"):
            name = window.value()
            window.mark(":")
            yield str(name), window.value()


def read_items(path: Path) -> Iterator[tuple[str, Any]]:
    """The places and values of the list that a file holds, one at a time."""
    with open_text(path) as file:
        window = _Window(file)
        for number in window.parts("[", "]"):
            yield f"item {number}", window.value()


class _Window:
    """The part of a file that is being read. It grows until it holds the next value whole."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._position = self._passed = 0

    def parts(self, opening: str, closing: str) -> Iterator[int]:
        """Stop before each of the values that stand between two brackets."""
        self.mark(opening)
        if self._next_character() == closing:
            self.mark(closing)
        else:
            for number in count(1):
                yield number
                if self.mark("," + closing) == closing:
                    break
        if self._next_character():
            raise self._invalid("more follows its end", self._position)

    def mark(self, expected: str) -> str:
        if not (found := self._next_character()) or found not in expected:
            problem = f"expected {' or '.join(expected)}" if found else "it is cut short"
            raise self._invalid(problem, self._position)
        self._position += 1
        return found

    def value(self) -> Any:
        if self._next_character() == "{" and (end := self._text.find("}", self._position) + 1):
            # The quicker parser must be told where a value ends, and most objects hold no other.
            with suppress(ValueError, TypeError):
                value = from_json(self._text[self._position : end], cache_strings=False)
                self._position = end
                return value
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except RecursionError:
                raise too_deep() from None
            except ValueError as error:
                fault = self._invalid(getattr(error, "msg", error), getattr(error, "pos", 0))
                if len(self._text) - self._position > MAX_SIDECAR_BYTES:
                    limit = f"or an entry is larger than {MAX_SIDECAR_BYTES // 2**20} MB"
                    raise damaged(f"{fault.problem.message}, {limit}") from error
                if not self._grow():
                    raise fault from error
            else:
                self._position = end
                return value

    def _next_character(self) -> str:
        while not (found := _CONTENT.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._grow():
                return ""
        self._position = found.start()
        return found[0]

    def _grow(self) -> bool:
        rest = self._text[self._position :]
        more = self._file.read(max(_CHARACTERS_AT_ONCE, len(rest)))
        self._passed += self._position
        self._text, self._position = rest + more, 0
        return bool(more)

    def _invalid(self, problem: object, position: int) -> InputError:
        return damaged(
            f"not the JSON expected at character {self._passed + position + 1:,}: {problem}"
        )
