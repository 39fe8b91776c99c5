"""MSR-VTT's caption files, lists and features."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat

from narravid.delimited import read_rows
from narravid.formats.importers.feature_files import read_tensors
from narravid.formats.importers.folders import choose, kind_of, splits_in_name
from narravid.formats.importers.imported import ImportedVideo, captions
from narravid.formats.importers.json_files import read_members
from narravid.formats.importers.values import (
    Text,
    as_text,
    damaged,
    parse,
    reading,
    report_blanks,
    youtube_id,
)
from narravid.records import Source

_SPLITS = {"": None, "train": "train", "val": "val", "validate": "val", "test": "test"}


class _Video(BaseModel):
    video_id: Text
    url: str | None = None
    split: Text = ""
    category: Text = ""
    start: FiniteFloat = Field(0.0, alias="start time")
    end: FiniteFloat = Field(0.0, alias="end time")


class _Sentence(BaseModel):
    video_id: Text
    caption: Text


class _Captions(BaseModel):
    videos: list[_Video]
    sentences: list[_Sentence]


def read_msrvtt(path: Path) -> Iterator[ImportedVideo]:
    """In a folder, lists come after captions, and so have the last word."""
    for file in choose(path, "*.json *.csv *.pth"):
        read = {"json": _read_captions, "pth": read_tensors}.get(kind_of(file), _read_list)
        with reading(file):
            yield from read(file)


def _read_captions(path: Path) -> Iterator[ImportedVideo]:
    content = parse(_Captions, dict(read_members(path)))
    texts = defaultdict(list)
    for sentence in content.sentences:
        texts[sentence.video_id].append(sentence.caption)
    videos = {video.video_id: video for video in content.videos}
    if unlisted := texts.keys() - videos.keys():
        raise damaged(f"{min(unlisted)!r} has captions but is not among the videos")
    report_blanks(sum(not sentence.caption for sentence in content.sentences), "captions", path)
    for id, video in videos.items():
        if (split := video.split.lower()) not in _SPLITS:
            raise damaged(f"{id} has the unknown split {split!r}")
        source = Source(
            id,
            site_id=youtube_id(video.url),
            stated_duration=round(video.end - video.start, 3) if video.end > video.start else None,
            split=_SPLITS[split],
            category=video.category or None,
        )
        yield ImportedVideo(source, captions(texts[id]))


def _read_list(path: Path) -> Iterator[ImportedVideo]:
    """The test list has a query for each video. The others have only ids."""
    queries = defaultdict(list)
    is_test = False
    for line, row in read_rows(path, "video_id"):
        is_test = "sentence" in row
        if not is_test and len(row.keys() - {""}) > 1:
            raise damaged("it has other columns than video_id, but no sentence")
        if not row["video_id"] or (is_test and not row["sentence"]):
            raise damaged(f"line {line} lacks its video_id or its sentence")
        queries[row["video_id"]].append(as_text(row.get("sentence")))
    named = splits_in_name(path)
    split = "test" if is_test else named.pop() if len(named) == 1 else "train"
    for id, sentences in queries.items():
        yield ImportedVideo(Source(id, split=split), captions(sentences))
