"""What a stage is. Workers import this, so it knows nothing of the store."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from narravid.errors import Cause, InputError, Problem
from narravid.ledger import MEDIA, features_of
from narravid.records import Halves, Media, Shape, Source, Stream


@dataclass(frozen=True)
class Job:
    """One video, with the records that its stage reads."""

    source: Source
    inputs: Mapping[str, list[Any]]
    problems: list[Problem] = field(default_factory=list)

    @property
    def path(self) -> Path:
        if self.source.file is None:
            raise InputError(Cause.UNREADABLE, "the corpus has no file for this video")
        return Path(self.source.file.path)

    @property
    def shape(self) -> Shape:
        media: Media = self.inputs[MEDIA][0]
        return media.shape

    def rows(self, stream: Stream) -> Halves | None:
        blocks = self.inputs[features_of(stream)]
        return np.concatenate([block.rows for block in blocks]) if blocks else None

    def report(self, problem: Problem) -> None:
        """Tell the user of something that does not stop the stage."""
        self.problems.append(problem)


@dataclass(frozen=True)
class Stage:
    """A function from one video's records to more records, which fill the table `name`."""

    name: str
    title: str
    run: Callable[[Job], Iterable[Any]]
    recipe: str
    # The tables that it reads, and their record types.
    needs: Mapping[str, type[Any]] = field(default_factory=dict)
    # A stage whose records, where it has any, leave this one nothing to do.
    unless: str | None = None
    max_workers: int | None = None


@dataclass(frozen=True)
class Outcome:
    records: list[Any]
    result: str
    problems: tuple[Problem, ...]


def perform(run: Callable[[Job], Iterable[Any]], job: Job) -> Outcome:
    records = list(run(job))
    return Outcome(records, result_of(records), tuple(job.problems))


def result_of(records: list[Any]) -> str:
    content = hashlib.sha256()
    for record in records:
        for value in (getattr(record, part.name) for part in fields(record)):
            content.update(
                value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode()
            )
    return content.hexdigest()[:16] if records else ""
