"""YouCook2: its own annotations, MIL-NCE's list, or pickled clips with their features."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from narravid.digests import digest
from narravid.formats.importers.feature_files import PAPER_STREAMS
from narravid.formats.importers.folders import choose, kind_of, split_named, splits_in_name
from narravid.formats.importers.imported import S3D, ImportedVideo, Rows, captions
from narravid.formats.importers.json_files import read_members
from narravid.formats.importers.pickles import load_pickle
from narravid.formats.importers.values import (
    CellSeconds,
    Filled,
    Id,
    Seconds,
    Text,
    parse,
    parse_rows,
    reading,
    youtube_id,
)
from narravid.records import Cue, Source, Transcript
from narravid.sources.tasks import plain_number

log = logging.getLogger(__name__)

_FORMS = "youcook_train.pkl youcook_val.pkl", "youcook*.pkl", "*trainval*.json", "*youcook*.csv"
_STREAMS = PAPER_STREAMS | {"feature": S3D}


class _Segment(BaseModel):
    segment: tuple[Seconds, Seconds]
    sentence: Filled


class _Video(BaseModel):
    subset: Literal["training", "validation"]
    annotations: list[_Segment]
    duration: Seconds = 0
    recipe_type: Text = ""


class _Annotations(BaseModel):
    database: dict[str, _Video]


class _Row(BaseModel):
    video_id: Id
    start: CellSeconds
    end: CellSeconds
    text: Filled
    task: Text = ""


class _Clip(BaseModel):
    caption: Filled
    id: Text = ""


def read_youcook2(path: Path) -> Iterator[ImportedVideo]:
    for file in choose(path, *_FORMS):
        read = {"json": _read_annotations, "pkl": _read_clips}.get(kind_of(file), _read_list)
        with reading(file):
            yield from read(file)
    log.info("YouCook2's validation set is the split test, since papers report on it")


def _read_annotations(path: Path) -> Iterator[ImportedVideo]:
    for id, video in parse(_Annotations, dict(read_members(path))).database.items():
        source = Source(
            id,
            site_id=youtube_id(id),
            stated_duration=video.duration or None,
            split="train" if video.subset == "training" else "test",
            task=video.recipe_type or None,
        )
        yield _with_segments(source, (Cue(*s.segment, s.sentence) for s in video.annotations))


def _read_list(path: Path) -> Iterator[ImportedVideo]:
    videos = defaultdict(list)
    for row in parse_rows(_Row, path):
        videos[row.video_id].append(row)
    split = _split(path) if splits_in_name(path) else "test"
    for id, rows in videos.items():
        task = plain_number(rows[0].task)
        source = Source(id, site_id=youtube_id(id), split=split, task=task or None)
        yield _with_segments(source, (Cue(row.start, row.end, row.text) for row in rows))


def _split(path: Path) -> str:
    return "train" if split_named(path) == "train" else "test"


def _with_segments(source: Source, cues: Iterable[Cue]) -> ImportedVideo:
    in_order = tuple(sorted(cues, key=lambda cue: cue.start))
    return ImportedVideo(source, Transcript("en", "segments", in_order) if in_order else None)


def _read_clips(path: Path) -> Iterator[ImportedVideo]:
    """These have no times, so each is a video. Its id is the same in every file that holds it."""
    split = _split(path)
    seen: Counter[tuple[str, str]] = Counter()
    item: dict[str, Any]
    for number, item in enumerate(load_pickle(path, list), 1):
        clip = parse(_Clip, item, f"item {number}")
        seen[clip.id, clip.caption] += 1
        id = f"{clip.id or split}_{digest(clip.caption, seen[clip.id, clip.caption])[:10]}"
        features = {
            stream: Rows.of(f"{key} of item {number} in {path}", item[key])
            for key, stream in _STREAMS.items()
            if key in item
        }
        source = Source(id, site_id=youtube_id(clip.id), split=split)
        yield ImportedVideo(source, captions([clip.caption]), features=features)
