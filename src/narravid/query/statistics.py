"""The statistics that the HowTo100M and Just Ask papers give for their data sets."""

from collections import Counter
from dataclasses import dataclass

import pyarrow.compute as pc

from narravid import ledger
from narravid.corpus import Corpus

_COMMONEST = 10


@dataclass(frozen=True)
class ClipStatistics:
    count: int
    per_video: float
    mean_seconds: float
    mean_words: float
    # Clips that were not compared with a picture are in neither count.
    visible: int
    not_visible: int


@dataclass(frozen=True)
class TripletStatistics:
    """All but `rejected`, which counts by the first check failed, describe the kept triplets."""

    kept: int
    rejected: dict[str, int]
    per_video: float
    mean_question_words: float
    mean_answer_words: float
    distinct_answers: int
    answers_over_once: int
    answers_over_ten_times: int
    commonest_answers: dict[str, int]


def clip_statistics(corpus: Corpus, videos: int) -> ClipStatistics:
    count = words = visible = sighted = 0
    seconds = 0.0
    for batch in corpus.tables.batches(ledger.CLIPS, columns=["start", "end", "text"]):
        count += len(batch)
        seconds += pc.sum(pc.subtract(batch["end"], batch["start"]), min_count=0).as_py()
        words += len(batch) + pc.sum(pc.count_substring(batch["text"], " "), min_count=0).as_py()
    if stream := corpus.manifest.seeing_stream:
        for batch in corpus.tables.batches(ledger.visibility_of(stream), columns=["visibility"]):
            scores = batch["visibility"].drop_null().to_numpy()
            sighted += len(scores)
            visible += int((scores >= corpus.filters.min_visibility).sum())
    return ClipStatistics(
        count,
        _mean(count, videos),
        _mean(seconds, count),
        _mean(words, count),
        visible,
        sighted - visible,
    )


def triplet_statistics(corpus: Corpus, videos: int) -> TripletStatistics:
    rejected: Counter[str] = Counter()
    answers: Counter[str] = Counter()
    question_words = 0
    for triplet in corpus.triplets(with_rejected=True):
        if triplet.rejection:
            rejected[triplet.rejection] += 1
        else:
            answers[triplet.answer.lower()] += 1
            question_words += len(triplet.question.split())
    kept = answers.total()
    return TripletStatistics(
        kept=kept,
        rejected=dict(rejected.most_common()),
        per_video=_mean(kept, videos),
        mean_question_words=_mean(question_words, kept),
        mean_answer_words=_mean(sum(n * len(text.split()) for text, n in answers.items()), kept),
        distinct_answers=len(answers),
        answers_over_once=sum(count > 1 for count in answers.values()),
        answers_over_ten_times=sum(count > 10 for count in answers.values()),
        commonest_answers=dict(answers.most_common(_COMMONEST)),
    )


def _mean(total: float, count: int) -> float:
    return round(total / count, 2) if count else 0.0
