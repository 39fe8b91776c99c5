"""Records kept as columns, where there are too many to make an object of each."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, overload

from pydantic_core import to_json

R = TypeVar("R")


class Columns(Sequence[R]):
    """Stands in for a tuple of dataclass records, which are made only if they are asked for.

    A field has a list in `varying`, or else one value for all: in `shared`, or its default.
    """

    def __init__(
        self, kind: Callable[..., R], varying: Mapping[str, Sequence[Any]], **shared: Any
    ) -> None:
        self.kind = kind
        self.varying = varying
        self.shared = {
            name: value for name, value in (defaults(kind) | shared).items() if name not in varying
        }
        self._length = len(next(iter(varying.values())))

    @staticmethod
    def of(kind: Callable[..., R], records: Sequence[R]) -> "Columns[R]":
        if isinstance(records, Columns):
            return records
        return Columns(kind, {name: list(map(attrgetter(name), records)) for name in names(kind)})

    def column(self, name: str) -> Sequence[Any]:
        return self.varying[name] if name in self.varying else [self.shared[name]] * len(self)

    def take(self, places: Sequence[int]) -> "Columns[R]":
        taken = {
            name: list(map(values.__getitem__, places)) for name, values in self.varying.items()
        }
        return Columns(self.kind, taken, **self.shared)

    def spelled(self, pattern: str) -> str:
        """The pattern once for each record, with `ascii` of its fields in place of the `%s`s."""
        # No spelling holds a NUL, which marks the places that differ from record to record.
        fixed = (ascii(self.shared[n]) if n in self.shared else "\0" for n in names(self.kind))
        row = re.split("(\0)", pattern % tuple(fixed))
        parts = row * len(self)
        varying = (self.varying[name] for name in names(self.kind) if name in self.varying)
        for place, values in enumerate(varying):
            parts[2 * place + 1 :: len(row)] = _spellings(values)
        return "".join(parts)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[R]:
        return map(self.kind, *map(self.column, names(self.kind)))

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[R]: ...
    def __getitem__(self, index: int | slice) -> R | Sequence[R]:
        if isinstance(index, slice):
            return tuple(self.take(range(len(self))[index]))
        return self.kind(**{name: own[index] for name, own in self.varying.items()}, **self.shared)

    def __repr__(self) -> str:
        """What `ascii` says of the tuple, since digests of records are taken from that."""
        parts = ", ".join(f"{name}=%s" for name in names(self.kind))
        records = self.spelled(f"{self.kind.__qualname__}({parts}), ")
        return f"({records[: -1 if len(self) == 1 else -2]})"


def _spellings(values: Sequence[Any]) -> Iterable[str]:
    if set(map(type, values)) == {float}:
        # Three times as quick, and the same unless Python would write an exponent or a word.
        text = to_json(values).decode()
        if not any(mark in text for mark in ("e", "0.0000", "N", "I")):
            return text[1:-1].split(",")
    return map(ascii, values)


@cache
def names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


@cache
def defaults(kind: Any) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind) if field.default is not MISSING}
