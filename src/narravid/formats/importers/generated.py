"""Just Ask's generated triplets: HowToVQA69M and WebVidVQA3M."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel

from narravid.delimited import has_column, unescape_formula
from narravid.formats.importers.folders import choose, files_in, kind_of, split_named
from narravid.formats.importers.imported import ImportedVideo, captions
from narravid.formats.importers.pickles import read_entries
from narravid.formats.importers.values import (
    Column,
    Filled,
    Id,
    Seconds,
    Text,
    Texts,
    parse,
    parse_rows,
    reading,
    report_blanks,
    side_by_side,
    youtube_id,
)
from narravid.records import Source, Triplet
from narravid.sources.tasks import plain_number


class _Narrated(BaseModel):
    question: Texts
    answer: Texts
    start: Column[Seconds]
    end: Column[Seconds]
    text: Texts = []


class _Captioned(BaseModel):
    question: Column[Column[Text] | Text]
    answer: Texts
    text: Text = ""


class _Listed(BaseModel):
    video_id: Annotated[Id, AfterValidator(plain_number)]


def _whole_number(cell: str) -> str:
    if not re.fullmatch("[0-9]+", number := plain_number(cell)):
        raise ValueError(f"{cell!r} is no whole number")
    return number


class _Caption(BaseModel):
    videoid: Annotated[Filled, AfterValidator(_whole_number)]
    name: Text


def read_howtovqa(path: Path) -> Iterator[ImportedVideo]:
    # The subsets are nested, so the largest holds the others.
    subsets = (f"howtovqa_{share}.pickle" for share in (50, 20, 10, 1))
    for file in choose(path, "howtovqa.pkl", *subsets):
        yield from _read_generated(file, "howtovqa", _narrated)


def read_webvid(path: Path) -> Iterator[ImportedVideo]:
    for file in choose(path, "results_*.csv webvidvqa*.pkl"):
        if kind_of(file) != "pkl" and has_column(file, "videoid"):
            yield from _read_captions(file)
        else:
            yield from _read_generated(file, "webvidvqa", _captioned)


def _read_generated(
    path: Path, name: str, read: Callable[[Source, object], ImportedVideo]
) -> Iterator[ImportedVideo]:
    """A pickle, with the splits that the lists beside it state, or one such list."""
    is_list = kind_of(path) != "pkl"
    lists = [path] if is_list else files_in(path.parent, f"train_{name}.csv val_{name}.csv")
    splits = {
        row.video_id: split
        for file in lists
        for split in [split_named(file)]
        for row in parse_rows(_Listed, file)
    }
    if is_list:
        yield from (ImportedVideo(Source(id, split=split)) for id, split in splits.items())
        return
    blanks = 0
    with reading(path):
        for key, entry in read_entries(path):
            id = unescape_formula(key)  # an export's keys match its lists
            video = read(Source(id, split=splits.get(id)), entry)
            whole = tuple(t for t in video.triplets if t.question and t.answer)
            blanks += len(video.triplets) - len(whole)
            if whole or video.transcript:
                yield replace(video, triplets=whole)
    report_blanks(blanks, "triplets", path)


def _narrated(source: Source, entry: object) -> ImportedVideo:
    lists = parse(_Narrated, entry, source.id)
    rows = side_by_side(
        source.id,
        start=lists.start,
        end=lists.end,
        question=lists.question,
        answer=lists.answer,
        text=lists.text or [""] * len(lists.question),
    )
    triplets = (
        Triplet(source.id, start, end, question, answer, text or None)
        for start, end, question, answer, text in rows
    )
    in_order = tuple(sorted(triplets, key=lambda triplet: triplet.start))
    return ImportedVideo(replace(source, site_id=youtube_id(source.id)), triplets=in_order)


def _captioned(source: Source, entry: object) -> ImportedVideo:
    """Each wording of a question makes a triplet, about the whole video."""
    lists = parse(_Captioned, entry, source.id)
    triplets = tuple(
        Triplet(source.id, 0.0, 0.0, question, answer, lists.text or None)
        for asked, answer in side_by_side(source.id, question=lists.question, answer=lists.answer)
        for question in dict.fromkeys(asked if isinstance(asked, list) else [asked])
    )
    return ImportedVideo(source, captions([lists.text]), triplets=triplets)


def _read_captions(path: Path) -> Iterator[ImportedVideo]:
    split, blanks = split_named(path), 0
    for row in parse_rows(_Caption, path, "videoid"):
        blanks += not row.name
        yield ImportedVideo(Source(row.videoid, split=split), captions([row.name]))
    report_blanks(blanks, "captions", path)
