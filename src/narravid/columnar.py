"""Records kept as columns, where there are too many to make an object of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, overload

R = TypeVar("R")


class Columns(Sequence[R]):
    """Stands in for a tuple of dataclass records, which are made only if they are asked for.

    A field has a list in `varying`, or else one value for all: in `shared`, or its default.
    """

    def __init__(self, kind: type[R], varying: Mapping[str, Sequence[Any]], **shared: Any) -> None:
        self.kind = kind
        self.varying = varying
        self.shared = {
            name: value for name, value in (defaults(kind) | shared).items() if name not in varying
        }
        self._length = len(next(iter(varying.values())))

    @staticmethod
    def of(kind: type[R], records: Sequence[R]) -> "Columns[R]":
        if isinstance(records, Columns):
            return records
        return Columns(kind, {name: list(map(attrgetter(name), records)) for name in names(kind)})

    def column(self, name: str) -> Sequence[Any]:
        return self.varying[name] if name in self.varying else [self.shared[name]] * len(self)

    def take(self, places: Sequence[int]) -> "Columns[R]":
        taken = {name: [values[n] for n in places] for name, values in self.varying.items()}
        return Columns(self.kind, taken, **self.shared)

    def spelled(self, field: str, separator: str = "") -> Iterator[str]:
        """Each record as text. `field` is a pattern for a field's `{name}` and `{value}`."""
        slots = dict.fromkeys(self.varying, "%a")
        slots |= {name: ascii(value).replace("%", "%%") for name, value in self.shared.items()}
        pattern = separator.join(field.format(name=n, value=slots[n]) for n in names(self.kind))
        varying = (self.varying[name] for name in names(self.kind) if name in self.varying)
        return map(pattern.__mod__, zip(*varying, strict=True))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[R]:
        return map(self.kind, *map(self.column, names(self.kind)))

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[R]: ...
    def __getitem__(self, index: int | slice) -> R | Sequence[R]:
        return tuple(self)[index]

    def __repr__(self) -> str:
        """What `ascii` says of the tuple, since digests of records are taken from that."""
        opening = f"{self.kind.__qualname__}("
        records = f"), {opening}".join(self.spelled("{name}={value}", ", "))
        return f"({opening}{records}){',' * (len(self) == 1)})" if self else "()"


@cache
def names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


@cache
def defaults(kind: Any) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind) if field.default is not MISSING}
