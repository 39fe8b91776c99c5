"""Thresholds and splits. They are applied as records are read, so changing one costs nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from narravid.digests import seeded_digests
from narravid.records import Sighting, Source, Triplet, Video
from narravid.settings import Filters

# The most guarded comes first.
SPLITS = ("test", "val", "train")


def with_verdict(
    triplet: Triplet, seen: Sighting | None, filters: Filters, *, awaits_look: bool
) -> Triplet:
    """A triplet with all its scores, and the first check that it fails."""
    if seen is not None and seen.visibility is not None:
        scores = triplet.scores | {"visibility": seen.visibility}
        triplet = replace(triplet, start=seen.start, end=seen.end, scores=scores)
    failures = failed_checks(
        round_trip=triplet.scores.get("round_trip", 1),
        visibility=triplet.scores.get("visibility", 1),
        awaits_look=awaits_look and seen is None,
        filters=filters,
    )
    first = next((reason for reason, fails in failures.items() if fails), None)
    return replace(triplet, rejection=triplet.rejection or first)


def failed_checks(
    *, round_trip: Any, visibility: Any, awaits_look: Any, filters: Filters
) -> dict[str, Any]:
    """Whether a triplet fails each check, in order. Given arrays, it answers for many."""
    return {
        "answer_not_recovered": round_trip < filters.min_round_trip,
        "answer_not_visible": visibility < filters.min_answer_visibility,
        "not_looked_at_yet": awaits_look,
    }


def exclusion(
    overlaps: bool, views: int | None, duration: float | None, words: int, filters: Filters
) -> str | None:
    """Why a video is left out. HowTo100M keeps the boundary values, and so does this."""
    if overlaps:
        return "benchmark_overlap"
    if views is not None and views < filters.min_views:
        return "few_views"
    if words < filters.min_words:
        return "few_words"
    return "too_long" if 0 < filters.max_video_seconds < (duration or 0) else None


def guarded_split(copies: Sequence[Source]) -> str | None:
    """The most guarded of the splits that benchmarks give these copies."""
    return next((split for split in SPLITS if any(copy.split == split for copy in copies)), None)


def drawn_splits(video_ids: Iterable[str], filters: Filters) -> Iterator[str]:
    for name in seeded_digests(filters.split_seed, video_ids):
        if (draw := int(name[:12], 16) / 16**12) < filters.test_share:
            yield "test"
        else:
            yield "val" if draw >= 1 - filters.val_share else "train"


def one_of_each(videos: Sequence[Video]) -> list[Video]:
    """Of each group of copies, the original or, if that is not among the videos, the first."""
    chosen: dict[str, str] = {}
    for video in sorted(videos, key=lambda video: video.duplicate_of is not None):
        chosen.setdefault(video.duplicate_of or video.id, video.id)
    return [video for video in videos if chosen[video.duplicate_of or video.id] == video.id]
