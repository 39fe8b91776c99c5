"""MSRVTT-QA and MSVD-QA, which share one layout."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import BaseModel, NonNegativeInt

from narravid.formats.importers.folders import files_in, kind_of
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.json_files import read_items
from narravid.formats.importers.questions import question_files, read_benchmark
from narravid.formats.importers.values import Filled, Text, damaged, parse, parse_rows, reading
from narravid.records import Source, Triplet
from narravid.textfiles import read_text

_PUBLISHED = "test_qa.json val_qa.json train_qa.json"
_MAPPING = re.compile(r"(([\w-]{11})_\d+_\d+)(?:\.avi)?[\s,;|]+vid(\d+)", re.IGNORECASE)


class _Question(BaseModel):
    video_id: NonNegativeInt
    question: Filled
    # pandas blanks the answers "null" and "NA" in Just Ask's files.
    answer: Text


def read_msrvtt_qa(path: Path) -> Iterator[ImportedVideo]:
    files, read = question_files(path, _PUBLISHED), partial(_read_questions, prefix="video")
    return read_benchmark(path, files, read, lambda id, split: Source(id, split=split))


def read_msvd_qa(path: Path) -> Iterator[ImportedVideo]:
    files, read = question_files(path, _PUBLISHED), partial(_read_questions, prefix="vid")
    mappings = files_in(files[0].parent, "youtube_mapping.txt")
    clips = {f"vid{clip[3]}": clip for file in mappings for clip in _read_mapping(file)}

    def describe(id: str, split: str) -> Source:
        # The title is the name of the clip's file.
        title, site_id = clips[id].group(1, 2) if id in clips else (None, None)
        return Source(id, site_id=site_id, title=title, split=split)

    return read_benchmark(path, files, read, describe)


def _read_questions(path: Path, *, prefix: str) -> Iterator[Triplet]:
    if kind_of(path) == "json":
        rows: Iterator[_Question] = (parse(_Question, v, place) for place, v in read_items(path))
    else:
        rows = parse_rows(_Question, path)
    for row in rows:
        text = row.question.lower()
        kind = "color" if "color" in text else text.split()[0]
        yield Triplet(f"{prefix}{row.video_id}", 0.0, 0.0, row.question, row.answer, type=kind)


def _read_mapping(path: Path) -> Iterator[re.Match[str]]:
    with reading(path):
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if clip := _MAPPING.fullmatch(line.strip()):
                yield clip
            elif line.strip():
                raise damaged(f"line {number} is not like Zz9-kT4_bNc_5_14 vid1")
