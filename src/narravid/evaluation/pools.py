"""Scoring every caption of some videos against every clip of them."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from narravid.batching import batched
from narravid.corpus import Corpus
from narravid.corpus.entries import stage_results
from narravid.errors import CorpusError, ModelError
from narravid.evaluation.splits import videos_in
from narravid.files import PathLike
from narravid.filtering import one_of_each
from narravid.ledger import CLIPS
from narravid.limits import MAX_SCORES
from narravid.meter import Meter
from narravid.query.features import seconds_covered, whole_videos
from narravid.query.spaces import Space
from narravid.records import Clip, Excerpt
from narravid.vectors import Vectors

log = logging.getLogger(__name__)

_AT_ONCE = 256


@dataclass(frozen=True)
class Pool:
    """Captions, and the distinct spans that they describe."""

    captions: list[Clip]
    # For each caption, the number of its span.
    truth: NDArray[np.intp]
    # For each span, its video and its rows.
    videos: list[str]
    excerpts: list[Excerpt]
    # Videos with captions that could not be scored, for want of features.
    missing: int


def pool_of_split(corpus: Corpus, space: Space, split: str, model: PathLike | None) -> Pool:
    """Without copies, each of which would tie with its original and make both a miss."""
    clips = stage_results(corpus.tables, [CLIPS])
    captioned = [video for video in videos_in(corpus, split, model) if any(clips.get(video.id, ()))]
    return gather_pool(corpus, space, [video.id for video in one_of_each(captioned)])


def gather_pool(corpus: Corpus, space: Space, video_ids: Collection[str]) -> Pool:
    clips = {id: list(own) for id, own in groupby(corpus.clips(video_ids), attrgetter("video_id"))}
    spans = {(clip.video_id, clip.start, clip.end) for own in clips.values() for clip in own}
    if (count := sum(map(len, clips.values()))) * len(spans) > MAX_SCORES:
        raise CorpusError(
            f"{count:,} captions against {len(spans):,} clips is more than the limit of "
            f"{MAX_SCORES:,} scores: evaluate on a smaller split"
        )
    captions, truth, excerpts, beyond = [], [], [], 0
    numbers: dict[tuple[str, float, float], int] = {}
    for id, video in whole_videos(corpus, space.streams, clips):
        for clip in clips[id]:
            if clip.start >= seconds_covered(space.streams, video):
                beyond += 1
                continue
            if (span := (id, clip.start, clip.end)) not in numbers:
                numbers[span] = len(numbers)
                excerpts.append(tuple(rows.copy() for rows in space.excerpt(video, *span[1:])))
            captions.append(clip)
            truth.append(numbers[span])
    if beyond:
        log.warning("Left out %d captions that begin after their video's features end", beyond)
    if len(numbers) < 2:
        raise CorpusError(
            f"ranking needs two clips with captions and features, and these {len(video_ids):,} "
            f"videos of {corpus.folder} have {len(numbers)}"
        )
    videos = [id for id, _, _ in numbers]
    return Pool(captions, np.array(truth), videos, excerpts, len(clips) - len(set(videos)))


def score_pool(space: Space, pool: Pool, *, shows_progress: bool = False) -> Vectors:
    """(captions, spans). Each score depends on its own caption and span alone."""
    # Equal texts are scored once, so that they tie exactly.
    texts, text_of_caption = np.unique([c.text for c in pool.captions], return_inverse=True)
    queries = embedded_texts(space, texts.tolist(), shows_progress=shows_progress)
    scores = np.empty((len(pool.excerpts), len(pool.captions)), np.float32)
    for row, excerpt in zip(scores, _embedded_excerpts(space, pool.excerpts), strict=True):
        row[:] = space.scores(excerpt, queries)[text_of_caption]
    return finite(scores).T


def finite(scores: Vectors) -> Vectors:
    if not np.isfinite(scores).all():
        raise ModelError("the model gives scores that are not numbers")
    return scores


def embedded_texts(space: Space, texts: Sequence[str], *, shows_progress: bool) -> Vectors:
    parts = []
    with Meter("Captions", len(texts), "texts", is_shown=shows_progress) as meter:
        for batch in batched(texts, _AT_ONCE):
            parts.append(space.embed_texts(batch))
            meter.advance(len(batch))
    return np.concatenate(parts)


def _embedded_excerpts(space: Space, excerpts: Sequence[Excerpt]) -> Iterator[Vectors]:
    for batch in batched(excerpts, _AT_ONCE):
        yield from space.embed_excerpts(batch)
