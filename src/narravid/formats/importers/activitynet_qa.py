"""ActivityNet-QA, whose questions and answers are published in separate files."""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field

from narravid.formats.importers.folders import kind_of
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.json_files import read_items
from narravid.formats.importers.questions import question_files, read_benchmark
from narravid.formats.importers.values import Filled, Id, Text, damaged, parse, parse_rows, reading
from narravid.records import Triplet

_TYPES = (
    *("motion", "spatial", "temporal", "yes/no", "color", "object", "location", "number"),
    "other",
)


class _Question(BaseModel):
    question_id: Filled
    video_name: Filled
    question: Filled


class _Labelled(BaseModel):
    answer: Text
    type: int = Field(ge=0, lt=len(_TYPES))


class _Answer(_Labelled):
    question_id: Filled


class _Row(_Labelled):
    video_id: Id
    question: Filled


def read_activitynet_qa(path: Path) -> Iterator[ImportedVideo]:
    files = question_files(path, "test_q.json val_q.json train_q.json")
    return read_benchmark(path, files, _read_questions)


def _read_questions(path: Path) -> Iterator[Triplet]:
    if kind_of(path) != "json":
        yield from (_triplet(row.video_id, row.question, row) for row in parse_rows(_Row, path))
        return
    questions_file, answers_file = _pair(path)
    with reading(answers_file):
        rows = (parse(_Answer, item, place) for place, item in read_items(answers_file))
        answers = {row.question_id: row for row in rows}
    with reading(questions_file):
        for place, item in read_items(questions_file):
            row = parse(_Question, item, place)
            if row.question_id not in answers:
                raise damaged(f"{place}: {answers_file.name} has no answer to {row.question_id}")
            yield _triplet(row.video_name, row.question, answers[row.question_id])


def _pair(path: Path) -> list[Path]:
    """The files of questions and of answers, from either."""
    pair = [path.with_stem(path.stem[:-1] + letter) for letter in "qa"]
    if path not in pair or not all(map(os.path.isfile, pair)):
        raise damaged("it needs files such as test_q.json and test_a.json side by side")
    return pair


def _triplet(video: str, question: str, label: _Labelled) -> Triplet:
    return Triplet(video, 0.0, 0.0, question, label.answer, type=_TYPES[label.type])
