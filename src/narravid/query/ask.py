"""`ask`: answer a question about a video, from its picture and from its narration."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from narravid.corpus import Corpus
from narravid.errors import CorpusError, UsageError
from narravid.files import PathLike
from narravid.limits import MAX_HITS
from narravid.query.answering.answerer import open_answerer
from narravid.query.answering.looking import seen_answers
from narravid.query.answering.narration import said_answers
from narravid.query.answering.vocabulary import firsts, normal
from narravid.query.naming import find_video
from narravid.query.wording import check_k, checked_text
from narravid.records import Clip, Video, is_narration
from narravid.settings import Settings
from narravid.spans import Span

# A picture seldom says why, when, how or what ought to be done.
_ASKS_FOR_WORDS = re.compile(r"\b(why|when|how(?! many)|should|must|say|says|said)\b", re.I)
_PICTURE_DOUBT = 0.2


@dataclass(frozen=True, slots=True)
class Answer:
    """`score` is from 0 to 1, and [start, end) is the moment that shows or says the answer."""

    answer: str
    score: float
    start: float
    end: float
    source: Literal["picture", "speech"]


def ask(
    corpus: PathLike,
    video: PathLike,
    question: str,
    *,
    span: Span | str | None = None,
    model: PathLike | None = None,
    answers: Iterable[str] | None = None,
    k: int = 5,
) -> list[Answer]:
    """The `k` best answers, best first. Without features, there may be none.

    `span` is (start, end) in seconds, or a text such as "10-25". `model` is a folder from
    `train vqa`, or the authors' checkpoint. Given `answers`, no others are considered.
    """
    question = checked_text(question, "the question")
    check_k(k)
    offered = None if answers is None else _checked_answers(answers)
    with Corpus.open(corpus) as opened:
        found = find_video(opened, video)
        within = _checked_span(span, found)
        clips = _narration(opened, found, within)
        seen = []
        if model is not None or (opened.has_features and opened.manifest.seeing_stream):
            answerer = open_answerer(opened, model)
            seen = seen_answers(opened, answerer, found.id, question, within, offered, k)
        reader_name = opened.manifest.settings.get("reader_model", Settings.reader_model)
    if not (clips or seen):
        raise CorpusError(
            f"cannot answer about {found.id}: that takes English narration, or features that an "
            "image-text encoder or a trained model can read"
        )
    said = list(said_answers(question, clips, reader_name, offered))
    # What is said outright is the surer, so the picture has only the chance that is left.
    left = 1 - max((own.score for own in said), default=0)
    left *= _PICTURE_DOUBT if said and _ASKS_FOR_WORDS.search(question) else 1
    from_speech = (
        Answer(own.text, own.score, max(own.start, within[0]), min(own.end, within[1]), "speech")
        for own in said
    )
    from_picture = (Answer(own.text, left * own.score, *own[2:], "picture") for own in seen)
    # An answer that is found several times stands where it did best.
    ranked = sorted([*from_speech, *from_picture], key=lambda own: -own.score)
    return [ranked[n] for n in firsts((own.answer for own in ranked), k, are_offered=bool(offered))]


def _narration(corpus: Corpus, video: Video, span: Span) -> list[Clip]:
    if video.language != "en" or not is_narration(video.words_from):
        return []
    return [c for c in corpus.clips([video.id]) if c.start < span[1] and span[0] < c.end]


def _checked_answers(answers: Iterable[str]) -> tuple[str, ...]:
    given = [answers] if isinstance(answers, str) else list(answers)
    if not 1 <= len(given) <= MAX_HITS:
        raise UsageError(f"give from 1 to {MAX_HITS:,} answers, not {len(given):,}")
    texts = [checked_text(answer, "an answer") for answer in given]
    return tuple({normal(text): text for text in texts}.values())


def _checked_span(span: Span | str | None, video: Video) -> Span:
    length = video.duration or math.inf
    if span is None:
        return 0.0, length
    try:
        start, end = map(_seconds, re.split("[-–]", span) if isinstance(span, str) else span)
    except (OverflowError, TypeError, ValueError):
        raise UsageError(f"the span {span!r} is not like 10-25 or 1:10-1:25") from None
    if not 0 <= start < end:
        raise UsageError(f"a span must end after it starts, from 0 on, not {start:g}-{end:g}")
    if start >= length:
        raise UsageError(f"the span starts at {start:g} s, but {video.id} ends at {length:g} s")
    return start, min(end, length)


def _seconds(time: float | str) -> float:
    parts = str(time).split(":")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))
