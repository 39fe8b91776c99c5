"""What a stage is. Workers import this, so it knows nothing of the store."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from narravid.columnar import Columns, names
from narravid.errors import Cause, InputError, Problem
from narravid.ledger import MEDIA, features_of
from narravid.models.hardware import Hardware, choose_hardware
from narravid.records import Media, Shape, Source, Stream
from narravid.runner.spool import RecordFile, RowFile
from narravid.vectors import Rows
from narravid.workers import waiting


@dataclass(frozen=True)
class Job:
    """One video, with the records that its stage reads.

    A long video has a `scratch` folder, and its features are in `row_files`, not in `inputs`.
    """

    source: Source
    inputs: Mapping[str, list[Any]]
    problems: list[Problem] = field(default_factory=list)
    scratch: Path | None = None
    row_files: Mapping[str, RowFile] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        if self.source.file is None:
            raise InputError(Cause.UNREADABLE, "the corpus has no file for this video")
        return Path(self.source.file.path)

    @property
    def files(self) -> list[Path]:
        source = self.source
        return [Path(file.path) for file in (source.file, *source.subtitle_files) if file]

    @property
    def shape(self) -> Shape:
        media: Media = self.inputs[MEDIA][0]
        return media.shape

    def rows(self, stream: Stream) -> Rows | None:
        """The feature rows. A long video's are read only as they are sliced."""
        if file := self.row_files.get(features_of(stream)):
            return file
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
    run: Callable[..., Iterable[Any]]
    recipe: str
    # The tables that it reads, and their record types.
    needs: Mapping[str, type[Any]] = field(default_factory=dict)
    # A stage whose records, where it has any, leave this one nothing to do.
    unless: str | None = None
    # One of its `needs` without whose records it has nothing to do.
    only_with: str | None = None
    max_workers: int | None = None
    # Whether it loads a model for a video without a file. If not, that video needs no worker.
    runs_model: Callable[[Job], bool] | None = None
    # Where its models are to run, if it has any. `run` is then given that as a keyword.
    hardware: Hardware | None = None


@dataclass(frozen=True)
class Outcome:
    records: Iterable[Any]
    result: str
    problems: tuple[Problem, ...]


def perform(stage: Stage, job: Job, *, settles_hardware: bool = False) -> Outcome:
    """`settles_hardware` leaves each "auto" to the machine that this finds itself on."""
    hardware = stage.hardware
    if hardware and settles_hardware:
        with waiting("Choosing a device"):
            hardware = choose_hardware(hardware.device, hardware.precision)
    records = stage.run(job, hardware=hardware) if hardware else stage.run(job)
    if job.scratch:
        records = RecordFile.write(job.scratch, records)
    elif not isinstance(records, Columns):
        records = list(records)
    return Outcome(records, result_of(records), tuple(job.problems))


def result_of(records: Iterable[Any]) -> str:
    """A digest of records, which is blank if there are none. Ledgers hold it, so it must stay."""
    content, is_empty = hashlib.sha256(), True
    for part in _contents(records):
        content.update(part)
        is_empty = False
    return "" if is_empty else content.hexdigest()[:16]


def _contents(records: Iterable[Any]) -> Iterator[bytes]:
    if isinstance(records, Columns) and records:
        yield records.spelled("%s" * len(names(records.kind))).encode()
        return
    for record in records:
        for name in names(record.__class__):
            value = getattr(record, name)
            yield value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode()
