"""How2QA: multiple-choice questions about spans of videos."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from narravid.delimited import has_column
from narravid.digests import digest
from narravid.errors import NarravidError
from narravid.formats.importers.folders import files_in
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.questions import FEATURES, question_files, read_benchmark
from narravid.formats.importers.values import (
    CellSeconds,
    Filled,
    Id,
    Text,
    parse_cells,
    parse_rows,
    youtube_id,
)
from narravid.records import Source, Triplet

log = logging.getLogger(__name__)


def _ends(span: str) -> list[str]:
    if span.count(":") != 1:
        raise ValueError(f"{span!r} is not like [12.5:30.0]")
    return span.strip("[]").split(":")


class _Published(BaseModel):
    video_id: Id
    span: Annotated[tuple[CellSeconds, CellSeconds], BeforeValidator(_ends)]
    wrong1: Text
    wrong2: Text
    wrong3: Text
    question: Filled
    answer: Text


class _Preprocessed(BaseModel):
    video_id: Id
    start: CellSeconds
    end: CellSeconds
    question: Filled
    answer: int = Field(ge=0, le=3)
    a1: Text
    a2: Text
    a3: Text
    a4: Text


def read_how2qa(path: Path) -> Iterator[ImportedVideo]:
    files = question_files(path, "how2qa_val*.csv how2qa_train*.csv")
    if any(file.name.lower() == "test.csv" for file in files):
        files = [file for file in files if file.name.lower() != "val.csv"]  # the same questions
    if files_in(path, FEATURES) and not all(map(_is_preprocessed, files)):
        raise NarravidError(
            f"the {FEATURES} in {path} has a video for each row of Just Ask's tables: put "
            "those beside it, or import a published table by its own name, without features"
        )
    yield from read_benchmark(path, files, _read_questions, _describe)
    log.info("How2QA's public validation set is the split test, since papers report on it")


def _describe(id: str, split: str) -> Source:
    site_id = youtube_id(id) or youtube_id(id.rpartition("_")[0])
    return Source(id, site_id=site_id, split="train" if split == "train" else "test")


def _is_preprocessed(path: Path) -> bool:
    return has_column(path, "video_id") and has_column(path, "a4")


def _read_questions(path: Path) -> Iterator[Triplet]:
    if _is_preprocessed(path):
        return map(_preprocessed, parse_rows(_Preprocessed, path))
    return map(_published, parse_cells(_Published, path))


def _published(row: _Published) -> Triplet:
    # The right answer always comes last. This shuffle depends on the question alone.
    given = (row.wrong1, row.wrong2, row.wrong3, row.answer)
    choices = sorted(given, key=lambda choice: digest(row.video_id, row.question, choice))
    return Triplet(row.video_id, *row.span, row.question, row.answer, choices=tuple(choices))


def _preprocessed(row: _Preprocessed) -> Triplet:
    """Here each question has a video of its own, which is just its span's whole seconds."""
    choices = (row.a1, row.a2, row.a3, row.a4)
    seconds = max(0.0, math.floor(row.end) - math.floor(row.start) + 1.0)
    return Triplet(row.video_id, 0.0, seconds, row.question, choices[row.answer], choices=choices)
