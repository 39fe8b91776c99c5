"""The questions that a model is scored on, and its guesses."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal

import numpy as np

from narravid import ledger
from narravid.batching import batched
from narravid.corpus import Corpus
from narravid.errors import CorpusError
from narravid.evaluation.answers import TOPS, Guesses, candidates
from narravid.evaluation.pools import finite
from narravid.evaluation.splits import ALL, videos_in
from narravid.files import PathLike
from narravid.meter import Meter
from narravid.query.answering.answerer import Answerer
from narravid.query.answering.rows import joined, rows_about
from narravid.query.answering.vocabulary import sample_of, triplets_of, vocabulary_of
from narravid.query.features import videos_with_rows, whole_videos
from narravid.records import Halves, Stream, Triplet
from narravid.settings import Passing

_QUESTIONS_AT_ONCE = 128
_VIDEOS_FOR_VOCABULARY = 10_000


@dataclass(frozen=True)
class Exam:
    kind: Literal["questions", "triplets"]
    questions: list[Triplet]
    # Those that the vocabulary and the commonest answers come from.
    known: list[Triplet]
    known_from: Literal["train", "scored"]
    vocabulary: list[str]
    # Videos that have questions but no features.
    missing: int


def set_exam(
    corpus: Corpus,
    streams: Sequence[Stream],
    split: str,
    passing: Passing,
    *models: PathLike | None,
) -> Exam:
    """A split's benchmark questions or, where it has none, its generated triplets."""
    ids = [video.id for video in videos_in(corpus, split, *models)]
    train = [] if split in ("train", ALL) else [v.id for v in corpus.videos() if v.split == "train"]
    kind: Literal["questions", "triplets"] = "questions"
    if asked := list(corpus.questions(ids)):
        known = list(corpus.questions(train))
    else:
        kind, asked = "triplets", list(triplets_of(corpus, ids, passing))
        known = list(triplets_of(corpus, sample_of(train, _VIDEOS_FOR_VOCABULARY), passing))
    if not asked:
        has_rejected = passing == "kept" and ledger.TRIPLETS in corpus.tables
        hint = "try --triplets before-picture" if has_rejected else "import a benchmark"
        raise CorpusError(
            f"the {split} split of {corpus.folder} has no questions: {hint}, or another --split"
        )
    with_rows = videos_with_rows(corpus, streams)
    missing = len({question.video_id for question in asked} - with_rows)
    if not (scored := [question for question in asked if question.video_id in with_rows]):
        raise CorpusError(f"none of the {missing:,} videos with questions has features")
    open_ended = (question for question in known or asked if not question.choices)
    vocabulary = vocabulary_of(
        open_ended, corpus.manifest.benchmarks if kind == "questions" else ()
    )
    return Exam(kind, scored, known or asked, "train" if known else "scored", vocabulary, missing)


def guess(
    corpus: Corpus,
    answerer: Answerer,
    questions: Sequence[Triplet],
    vocabulary: Sequence[str],
    *,
    title: str = "",
    is_blind: bool = False,
    pad_seconds: int = 0,
) -> Guesses:
    """For questions in order of video id. With a `title`, progress is shown."""
    guesses: list[list[str]] = []
    ranker = answerer.over(vocabulary) if vocabulary else None
    pairs = _with_rows(corpus, answerer.streams, questions, pad_seconds)
    with Meter(title, len(questions), "questions", is_shown=bool(title)) as meter:
        for offered, alike in groupby(pairs, lambda pair: candidates(pair[0])):
            own = answerer.over(offered) if offered else ranker
            for batch in batched(alike, _QUESTIONS_AT_ONCE):
                texts = [question.question for question, _ in batch]
                videos = [rows[:0] if is_blind else rows for _, rows in batch]
                scores = own(texts, videos) if own else np.empty((len(batch), 0), np.float32)
                order = np.argsort(-finite(scores), kind="stable")[:, : TOPS["top10"]]
                guesses += ([(offered or vocabulary)[n] for n in best] for best in order)
                meter.advance(len(batch))
    return guesses


def _with_rows(
    corpus: Corpus, streams: Sequence[Stream], questions: Collection[Triplet], pad_seconds: int
) -> Iterator[tuple[Triplet, Halves]]:
    rate = streams[0].rows_per_second
    videos = whole_videos(corpus, streams, {question.video_id for question in questions})
    by_video = groupby(questions, attrgetter("video_id"))
    for (_, video), (_, own) in zip(videos, by_video, strict=True):
        rows = joined(streams, video)
        if count := round(pad_seconds * rate):
            rows = np.pad(rows[:count], [(0, max(0, count - len(rows))), (0, 0)])
        yield from ((question, rows_about(question, rows, rate)) for question in own)
