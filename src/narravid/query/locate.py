"""`locate`: where in a video each of a list of steps happens."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import CorpusError, UsageError
from narravid.files import PathLike
from narravid.formats.webvtt import write_chapters
from narravid.limits import MAX_STEPS
from narravid.query.features import seconds_covered, whole_videos
from narravid.query.hits import Hit
from narravid.query.naming import find_video
from narravid.query.ordering import best_spans
from narravid.query.spaces import Space, can_see, open_space
from narravid.query.speech import speech_bonus
from narravid.query.wording import checked_text
from narravid.records import Excerpt, Video
from narravid.settings import SearchBy
from narravid.spans import rows_in
from narravid.vectors import Vectors

_SECONDS_AT_ONCE = 512
# The papers take the row in which a span ends too, which would be the next second's.
_ALMOST_1 = 0.999
_MENTIONS = 100
# A second joins a step's span if it scores this far from the step's typical second to its best.
_SPAN_LEVEL = 0.5


def locate(
    corpus: PathLike,
    video: PathLike,
    steps: str | Iterable[str],
    *,
    by: SearchBy = "both",
    model: PathLike | None = None,
    chapters: PathLike | None = None,
) -> list[Hit]:
    """A span for each step, in their order and apart. `chapters` names a WebVTT file to write.

    Every step is placed, even one that never happens: its low score tells.
    """
    refuse_unknown("way to locate", [by], get_args(SearchBy))
    texts = [
        checked_text(step, "a step") for step in ([steps] if isinstance(steps, str) else steps)
    ]
    if not 1 <= len(texts) <= MAX_STEPS:
        raise UsageError(f"give from 1 to {MAX_STEPS:,} steps, not {len(texts):,}")
    with Corpus.open(corpus) as opened:
        found = find_video(opened, video)
        scores = _scores(opened, found, texts, by, model)
    if len(scores) < len(texts):
        raise UsageError(f"{found.id} has {len(scores)} seconds, too few for {len(texts)} steps")
    typical, best = np.median(scores, axis=0), scores.max(axis=0)
    spans = best_spans(scores - (typical + _SPAN_LEVEL * (best - typical)) - 1e-6)
    hits = [
        Hit(
            found.id,
            found.path,
            float(span.start),
            float(min(span.stop, found.duration or span.stop)),
            float(own[span.start : span.stop].mean()),
            text,
        )
        for text, span, own in zip(texts, spans, scores.T, strict=True)
    ]
    if chapters is not None:
        write_chapters(Path(chapters), [(hit.start, hit.end, hit.text) for hit in hits])
    return hits


def second_scores(space: Space, video: Excerpt, steps: Vectors) -> Vectors:
    """(seconds, steps): how well each second of a whole video shows each embedded step."""
    seconds = range(math.ceil(seconds_covered(space.streams, video)))
    scores = []
    for first in seconds[::_SECONDS_AT_ONCE]:
        excerpts = [
            space.excerpt(video, t, t + _ALMOST_1) for t in seconds[first:][:_SECONDS_AT_ONCE]
        ]
        scores += [space.scores(second, steps) for second in space.embed_excerpts(excerpts)]
    return np.stack(scores)


def _scores(
    corpus: Corpus, video: Video, steps: Sequence[str], by: SearchBy, model: PathLike | None
) -> Vectors:
    end = video.duration or max((clip.end for clip in corpus.clips([video.id])), default=0)
    length = max(1, math.ceil(end))
    if looks := by == "picture" or (by == "both" and (model is not None or can_see(corpus))):
        space = open_space(corpus, model)
        if not (rows := dict(whole_videos(corpus, space.streams, [video.id]))):
            raise CorpusError(f"{video.id} has no features: {video.cause or 'build it first'}")
        scores = second_scores(space, rows[video.id], space.embed_texts(steps))[:length]
    else:
        scores = np.zeros((length, len(steps)), np.float32)
    if by != "picture":
        said = np.stack([_mentions(corpus, video.id, step, len(scores)) for step in steps], axis=1)
        if not (looks or said.any()):
            raise CorpusError(f"no word of these steps is said in {video.id}")
        scores += said
    return scores


def _mentions(corpus: Corpus, video_id: str, step: str, length: int) -> Vectors:
    bonus = np.zeros(length, np.float32)
    for place, score in speech_bonus(corpus, step, _MENTIONS, within=video_id).items():
        seconds = rows_in(place.start, place.end, rate=1, row_count=length)
        bonus[seconds] = np.maximum(bonus[seconds], score)
    return bonus
