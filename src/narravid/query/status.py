"""`status`: what a corpus holds, and what went wrong."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Any, get_args

from narravid.columnar import Columns
from narravid.corpus import Corpus
from narravid.errors import Cause
from narravid.ledger import QUESTIONS
from narravid.query.statistics import (
    ClipStatistics,
    TripletStatistics,
    clip_statistics,
    triplet_statistics,
)
from narravid.records import Video, VideoStatus

_LOST_ON_SITE = (Cause.DEAD, Cause.RESTRICTED)


@dataclass(frozen=True)
class Status:
    videos: int
    by_status: dict[VideoStatus, int]
    hours: float
    clips: int
    triplets: int
    # A benchmark's own.
    questions: int
    languages: dict[str, int]
    splits: dict[str, int]
    duplicates: int
    excluded: dict[str, int]
    clip_statistics: ClipStatistics
    triplet_statistics: TripletStatistics
    encoder: str | None
    settings: dict[str, Any]
    failures: list[Video]
    # Videos that were used, whole or in part, with something to know about them.
    warnings: list[Video]
    # Listed videos whose download is put off, and by cause all those that were not downloaded.
    pending: list[Video]
    not_downloaded: dict[str, int]


def status(corpus: str | os.PathLike[str]) -> Status:
    """Count and measure a corpus's records, and list its failures with their causes."""
    with Corpus.open(corpus) as opened:
        return status_of(opened, opened.video_columns())


def status_of(corpus: Corpus, videos: Sequence[Video]) -> Status:
    videos = Columns.of(Video, videos)
    statuses = Counter(videos.column("status"))
    clips = clip_statistics(corpus, len(videos))
    triplets = triplet_statistics(corpus, len(videos))
    troubled = list(videos.take(list(compress(count(), videos.column("problems")))))
    causes = Counter(problem.cause for video in troubled for problem in video.problems)
    return Status(
        videos=len(videos),
        by_status={name: statuses[name] for name in get_args(VideoStatus)},
        hours=sum(filter(None, videos.column("duration"))) / 3600,
        clips=clips.count,
        triplets=triplets.kept,
        questions=corpus.tables.count(QUESTIONS),
        languages=_tally(videos.column("language")),
        splits=_tally(videos.column("split")),
        duplicates=sum(map(bool, videos.column("duplicate_of"))),
        excluded=_tally(videos.column("excluded")),
        clip_statistics=clips,
        triplet_statistics=triplets,
        encoder=corpus.stream.encoder if corpus.has_features else None,
        settings=corpus.manifest.settings,
        failures=[video for video in troubled if video.status == "failed"],
        warnings=[v for v in troubled if v.status != "failed" and not _is_put_off(v)],
        pending=list(filter(_is_put_off, troubled)),
        not_downloaded={
            cause: times
            for cause, times in causes.most_common()
            if cause.is_pending or cause in _LOST_ON_SITE
        },
    )


def _is_put_off(video: Video) -> bool:
    return video.status == "pending" and any(p.cause.is_pending for p in video.problems)


def _tally(values: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, values)).most_common())
