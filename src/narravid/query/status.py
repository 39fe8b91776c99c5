"""`status`: what a corpus holds, and what went wrong."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any, get_args

from narravid import ledger
from narravid.corpus import Corpus
from narravid.records import Video, VideoStatus


@dataclass(frozen=True)
class Status:
    videos: int
    by_status: dict[VideoStatus, int]
    hours: float
    clips: int
    triplets: int
    rejected_triplets: dict[str, int]
    languages: dict[str, int]
    encoder: str | None
    settings: dict[str, Any]
    failures: list[Video]
    # Videos that were used, whole or in part, with something to know about them.
    warnings: list[Video]


def status(corpus: str | os.PathLike[str]) -> Status:
    """Count a corpus's records, and list its failures with their causes."""
    with Corpus.open(corpus) as opened:
        videos = opened.videos()
        statuses = Counter(video.status for video in videos)
        verdicts = opened.tables.value_counts(ledger.TRIPLETS, "rejection")
        return Status(
            videos=len(videos),
            by_status={name: statuses[name] for name in get_args(VideoStatus)},
            hours=sum(video.duration or 0 for video in videos) / 3600,
            clips=opened.tables.count(ledger.CLIPS),
            triplets=verdicts.pop(None, 0),
            rejected_triplets=dict(verdicts.most_common()),
            languages=dict(Counter(v.language for v in videos if v.language).most_common()),
            encoder=opened.stream.encoder if opened.has_features else None,
            settings=opened.manifest.settings,
            failures=[video for video in videos if video.status == "failed"],
            warnings=[video for video in videos if video.status != "failed" and video.problems],
        )
