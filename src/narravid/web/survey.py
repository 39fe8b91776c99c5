"""What takes a pass over the whole corpus, worked out once for a commit, in the background."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from narravid.corpus import Corpus
from narravid.corpus.following import Follower
from narravid.query.statistics import ClipStatistics, TripletStatistics, clip_lengths
from narravid.query.status import status_of
from narravid.records import Video, VideoStatus

_PATIENCE_SECONDS = 0.5
# A build commits every few seconds, and needs the cores more than a chart does.
_REST_PER_SECOND_OF_WORK = 3


@dataclass(frozen=True)
class Overview:
    """`state` changes with each commit. `clip_lengths[i]` counts the clips of i to i + 1 s."""

    name: str
    state: str
    videos: int
    by_status: dict[VideoStatus, int]
    hours: float
    hours_by_category: dict[str, float]
    hours_by_language: dict[str, float]
    hours_by_split: dict[str, float]
    duplicates: int
    # The videos that failed or are excluded, by reason.
    dropped: dict[str, int]
    clips: ClipStatistics
    clip_lengths: list[int]
    triplets: TripletStatistics
    encoder: str | None


@dataclass(frozen=True)
class Survey:
    overview: Overview
    videos: list[Video]
    # Failures come first.
    troubled: list[Video]
    # Each original, and then its copies.
    duplicates: list[list[Video]]


class Surveyor:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._guard = threading.Lock()
        self._last: Survey | None = None
        self._rests_until = 0.0
        self._executor = ThreadPoolExecutor(1)
        self._next = self._executor.submit(self._refresh)

    def latest(self) -> Survey:
        """Of the latest commit if that is quick to make, and otherwise of an earlier one."""
        with self._guard:
            if self._next.done() and time.monotonic() >= self._rests_until:
                self._next = self._executor.submit(self._refresh)
            coming = self._next
        if self._last and wait([coming], _PATIENCE_SECONDS).not_done:
            return self._last
        return coming.result()

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _refresh(self) -> Survey:
        with self._follower.open() as corpus:
            if self._last is None or self._last.overview.state != corpus.state:
                started = time.monotonic()
                self._last = _survey(corpus)
                if (seconds := time.monotonic() - started) > _PATIENCE_SECONDS:
                    self._rests_until = time.monotonic() + _REST_PER_SECOND_OF_WORK * seconds
            return self._last


def _survey(corpus: Corpus) -> Survey:
    videos = corpus.videos()
    status = status_of(corpus, videos)
    overview = Overview(
        name=corpus.folder.name,
        state=corpus.state,
        videos=status.videos,
        by_status=status.by_status,
        hours=status.hours,
        hours_by_category=_hours(videos, lambda video: video.category),
        hours_by_language=_hours(videos, lambda video: video.language),
        hours_by_split=_hours(videos, lambda video: video.split),
        duplicates=status.duplicates,
        dropped=Counter(filter(None, map(_why_dropped, videos))),
        clips=status.clip_statistics,
        clip_lengths=clip_lengths(corpus),
        triplets=status.triplet_statistics,
        encoder=status.encoder,
    )
    troubled = [*status.failures, *status.pending, *status.warnings]
    return Survey(overview, videos, troubled, _duplicates(videos))


def _hours(videos: list[Video], group_of: Callable[[Video], str | None]) -> dict[str, float]:
    hours: dict[str, float] = defaultdict(float)
    for video in videos:
        if (group := group_of(video)) and video.duration:
            hours[group] += video.duration / 3600
    return dict(sorted(hours.items(), key=lambda item: -item[1]))


def _why_dropped(video: Video) -> str | None:
    return "failed" if video.status == "failed" else video.excluded


def _duplicates(videos: list[Video]) -> list[list[Video]]:
    copies = defaultdict(list)
    for video in videos:
        copies[video.duplicate_of].append(video)
    return [[video, *copies[video.id]] for video in videos if video.id in copies]
