"""`ivqa`: a benchmark's questions with their five answers, in iVQA's three files."""

import logging
import math
import re
from collections.abc import Iterator
from pathlib import Path

from narravid.corpus.annotations import ANSWERS_PER_QUESTION
from narravid.delimited import read_rows
from narravid.errors import CorpusError
from narravid.filtering import SPLITS
from narravid.formats.exporters.job import Export
from narravid.formats.exporters.sheets import write_sheet
from narravid.records import Triplet

log = logging.getLogger(__name__)

_ANSWERS = [f"answer{number + 1}" for number in range(ANSWERS_PER_QUESTION)]
_HEADER = ("video_id", "start", "end", "question", *_ANSWERS, "type")
_FILES = re.compile(rf"({'|'.join(SPLITS)})\.csv")


def write_ivqa(job: Export) -> None:
    split_of = {video.id: video.split for video in job.videos}
    asked = list(job.corpus.questions(split_of))
    if not (questions := [question for question in asked if question.answers]):
        raise CorpusError(f"{job.corpus.folder} has no questions that several people answered")
    if lacking := len(asked) - len(questions):
        log.warning("%d of %d questions have one answer, and are left out", lacking, len(asked))

    job.refuse_leaks(_FILES, _videos_in)
    job.out.plan([f"{split}.csv" for split in job.splits])
    for split in job.splits:
        rows = [_row(question) for question in questions if split_of[question.video_id] == split]
        write_sheet(job.out, f"{split}.csv", [_HEADER, *rows])


def _videos_in(path: Path) -> Iterator[str]:
    return (row["video_id"] for _, row in read_rows(path, "video_id"))


def _row(question: Triplet) -> tuple[object, ...]:
    # iVQA names the first and the last second of a clip.
    first = math.floor(question.start)
    last = max(first, math.ceil(question.end) - 1)
    answers = [*question.answers, *[""] * len(_ANSWERS)][: len(_ANSWERS)]
    return question.video_id, first, last, question.question, *answers, 0
