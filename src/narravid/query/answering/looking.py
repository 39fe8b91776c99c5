"""Answers that are shown: where in a video to look, what to consider, and which moment tells."""

import logging
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from narravid.corpus import Corpus
from narravid.query.answering.answerer import Answerer, Found, Ranker
from narravid.query.answering.rows import joined, spread
from narravid.query.answering.vocabulary import firsts, sample_of, triplets_of, vocabulary_of
from narravid.query.features import whole_videos
from narravid.query.spaces import encode_texts
from narravid.records import Halves
from narravid.spans import Span, rows_in
from narravid.vectors import Vectors, softmax

log = logging.getLogger(__name__)

_ROWS_LOOKED_AT = 20
_MANY_ANSWERS = 1000
_VIDEOS_FOR_ANSWERS = 2000

# By the corpus's state. One is enough for a process that serves a corpus.
_own_answers: dict[str, tuple[str, ...]] = {}


def seen_answers(
    corpus: Corpus,
    answerer: Answerer,
    video_id: str,
    question: str,
    span: Span,
    offered: tuple[str, ...] | None,
    count: int,
) -> list[Found]:
    """The best `count`, with their chances among all. There are none where features lack."""
    if not (videos := [rows for _, rows in whole_videos(corpus, answerer.streams, [video_id])]):
        return []
    rows, rate = joined(answerer.streams, videos[0]), answerer.streams[0].rows_per_second
    if span[0] >= (covered := len(rows) / rate) + 1:
        return []
    inside = rows_in(span[0], min(span[1], covered + 1), rate=rate, row_count=len(rows))
    numbers = inside.start + _worth_a_look(answerer, question, rows[inside.start : inside.stop])
    answers = offered or answerer.default_answers(_corpus_answers(corpus))
    ranker = _ranker(answerer, answers)
    chances = softmax(ranker([question], [rows[numbers]])[0])
    order = np.argsort(-chances, kind="stable")
    best = order[firsts((answers[n] for n in order), count, are_offered=bool(offered))].tolist()
    moments = (_moment(numbers, own) for own in ranker.support(question, rows[numbers], best).T)
    # A span in a video's last fraction of a second has no row of its own.
    earliest = covered - 1 / rate if span[0] >= covered else span[0]
    times = np.clip(np.divide(list(moments), rate), earliest, span[1]).tolist()
    return [Found(answers[n], float(chances[n]), *own) for n, own in zip(best, times, strict=True)]


def _worth_a_look(answerer: Answerer, question: str, rows: Halves) -> NDArray[np.int64]:
    """Of many rows, those that fit the question best or, if no encoder can tell, an even spread."""
    stream = answerer.streams[0]
    if len(rows) <= _ROWS_LOOKED_AT or len(answerer.streams) > 1 or not stream.is_image_text:
        return spread(len(rows), _ROWS_LOOKED_AT)
    fits = rows @ encode_texts(stream, [question])[0]
    return np.sort(np.argsort(-fits, kind="stable")[:_ROWS_LOOKED_AT])


def _moment(numbers: NDArray[np.int64], support: Vectors) -> tuple[int, int]:
    """The rows [first, stop): the most telling, and the run of better-than-usual ones around it."""
    good = set(numbers[support >= (support.max() + np.median(support)) / 2].tolist())
    first = last = int(numbers[support.argmax()])
    while first - 1 in good:
        first -= 1
    while last + 1 in good:
        last += 1
    return first, last + 1


def _corpus_answers(corpus: Corpus) -> tuple[str, ...]:
    if (answers := _own_answers.get(corpus.state)) is None:
        ids = sample_of(corpus.video_ids(), _VIDEOS_FOR_ANSWERS)
        questions = [*corpus.questions(ids), *triplets_of(corpus, ids, "before-picture")]
        _own_answers.clear()
        answers = _own_answers[corpus.state] = tuple(vocabulary_of(questions))
    return answers


@lru_cache(maxsize=2)
def _ranker(answerer: Answerer, answers: Sequence[str]) -> Ranker:
    if len(answers) > _MANY_ANSWERS:
        log.info("Encoding %s answers, which is slow the first time", f"{len(answers):,}")
    return answerer.over(answers)
