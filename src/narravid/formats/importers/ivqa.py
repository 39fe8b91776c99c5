"""iVQA: one question about a clip of each video, answered by five people."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mode

from pydantic import BaseModel

from narravid.formats.importers.folders import choose
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.questions import JUST_ASK, read_benchmark
from narravid.formats.importers.values import CellSeconds, Filled, Id, Text, damaged, parse_rows
from narravid.records import Triplet


class _Row(BaseModel):
    video_id: Id
    start: CellSeconds
    end: CellSeconds
    question: Filled
    answer1: Text
    answer2: Text
    answer3: Text
    answer4: Text
    answer5: Text


def read_ivqa(path: Path) -> Iterator[ImportedVideo]:
    return read_benchmark(path, choose(path, JUST_ASK), _read_questions)


def _read_questions(path: Path) -> Iterator[Triplet]:
    for row in parse_rows(_Row, path):
        given = (row.answer1, row.answer2, row.answer3, row.answer4, row.answer5)
        if not (answers := tuple(filter(None, given))):
            raise damaged(f"the question about {row.video_id} has no answer")
        # The file counts the last second in.
        yield Triplet(
            row.video_id, row.start, row.end + 1, row.question, mode(answers), answers=answers
        )
