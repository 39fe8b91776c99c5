"""MSR-VTT's caption files and lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from narravid.delimited import read_rows
from narravid.errors import Cause, InputError, NarravidError
from narravid.records import Cue, Source, Transcript
from narravid.textfiles import read_text

# A caption spans this, the length of the longest clips, until its video's own length is known.
_LONGEST_SECONDS = 30.0
_SPLITS = {"": None, "train": "train", "val": "val", "validate": "val", "test": "test"}
_YOUTUBE_ID = re.compile(r"(?:[?&]v=|youtu\.be/)([\w-]{11})")


class _Video(BaseModel):
    video_id: str
    url: str | None = None
    split: str | None = None
    category: int | str | None = None
    start: FiniteFloat = Field(0.0, alias="start time")
    end: FiniteFloat = Field(0.0, alias="end time")


class _Sentence(BaseModel):
    video_id: str
    caption: str


class _Captions(BaseModel):
    videos: list[_Video]
    sentences: list[_Sentence]


def read_msrvtt(path: Path) -> Iterator[tuple[Source, Transcript | None]]:
    """A caption file, a list, or a folder of them. Lists come last, and so have the last word."""
    files = [path]
    if path.is_dir():
        files = [*sorted(path.glob("[!.]*.json")), *sorted(path.glob("[!.]*.csv"))]
    if not files:
        raise NarravidError(f"{path} has no .json or .csv file")
    for file in files:
        try:
            yield from _read_captions(file) if file.suffix.lower() == ".json" else _read_list(file)
        except InputError as error:
            raise NarravidError(f"cannot import {file}: {error.problem.message}") from error


def _read_captions(path: Path) -> Iterator[tuple[Source, Transcript | None]]:
    try:
        content = _Captions.model_validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(Cause.DAMAGED, f"{place}: {fault['msg']}".removeprefix(": ")) from error
    captions = defaultdict(list)
    for sentence in content.sentences:
        captions[sentence.video_id.strip()].append(sentence.caption)
    videos = {video.video_id.strip(): video for video in content.videos}
    if unlisted := captions.keys() - videos.keys():
        raise InputError(
            Cause.DAMAGED, f"{min(unlisted)!r} has captions but is not among the videos"
        )
    for id, video in videos.items():
        site_id = _YOUTUBE_ID.search(video.url or "")
        split = (video.split or "").strip().lower()
        if split not in _SPLITS:
            raise InputError(Cause.DAMAGED, f"{id} has the unknown split {split!r}")
        source = Source(
            id,
            site_id=site_id[1] if site_id else None,
            stated_duration=round(video.end - video.start, 3) if video.end > video.start else None,
            split=_SPLITS[split],
            category=None if video.category is None else str(video.category),
        )
        yield source, _transcript(captions[id])


def _read_list(path: Path) -> Iterator[tuple[Source, Transcript | None]]:
    """The test list has a query for each video. The training list has only ids."""
    queries = defaultdict(list)
    is_test = False
    for line, row in read_rows(path, "video_id"):
        is_test = "sentence" in row
        if not is_test and len(row.keys() - {""}) > 1:
            raise InputError(Cause.DAMAGED, "it has other columns than video_id, but no sentence")
        if not row["video_id"] or (is_test and not row["sentence"]):
            raise InputError(Cause.DAMAGED, f"line {line} lacks its video_id or its sentence")
        queries[row["video_id"]].append(row.get("sentence", ""))
    for id, sentences in queries.items():
        yield Source(id, split="test" if is_test else "train"), _transcript(sentences)


def _transcript(captions: list[str]) -> Transcript | None:
    texts = filter(None, (" ".join(caption.split()) for caption in captions))
    cues = tuple(Cue(0.0, _LONGEST_SECONDS, text) for text in texts)
    return Transcript("en", "captions", cues) if cues else None
