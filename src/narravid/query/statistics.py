"""The statistics that the HowTo100M and Just Ask papers give for their data sets."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narravid import ledger
from narravid.corpus import Corpus
from narravid.corpus.totals import clip_totals, count_words
from narravid.corpus.verdicts import triplet_verdicts

_COMMONEST = 10
_LONGEST_COUNTED = 20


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
    totals = clip_totals(corpus.tables, corpus.manifest).values()
    count = sum(part.count for part in totals)
    visible = sighted = 0
    if stream := corpus.manifest.seeing_stream:
        for batch in corpus.tables.batches(ledger.visibility_of(stream), columns=["visibility"]):
            scores = batch["visibility"].drop_null().to_numpy()
            sighted += len(scores)
            visible += int((scores >= corpus.filters.min_visibility).sum())
    return ClipStatistics(
        count,
        _mean(count, videos),
        _mean(sum(part.seconds for part in totals), count),
        _mean(sum(part.words for part in totals), count),
        visible,
        sighted - visible,
    )


def triplet_statistics(corpus: Corpus, videos: int) -> TripletStatistics:
    rejected: Counter[str] = Counter()
    answers: Counter[str] = Counter()
    question_words = 0
    for table in triplet_verdicts(corpus):
        passed = table.filter(table["rejection"].is_null())
        rejected.update(_counts(table["rejection"].drop_null()))
        answers.update(_counts(pc.utf8_lower(passed["answer"])))
        question_words += sum(map(count_words, passed["question"].chunks))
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


def clip_lengths(corpus: Corpus) -> list[int]:
    """How many clips last under 1 s, under 2 s, and so on. The last count is of all the rest."""
    counts = np.zeros(_LONGEST_COUNTED + 1, np.int64)
    for batch in corpus.tables.batches(ledger.CLIPS, columns=["start", "end"]):
        seconds = pc.subtract(batch["end"], batch["start"]).to_numpy().round(3)
        counts += np.bincount(seconds.clip(0, _LONGEST_COUNTED).astype(int), minlength=len(counts))
    return list(map(int, counts))


def _counts(values: pa.ChunkedArray) -> dict[str, int]:
    distinct, counts = pc.value_counts(values).flatten()
    return dict(zip(distinct.to_pylist(), counts.to_pylist(), strict=True))


def _mean(total: float, count: int) -> float:
    return round(total / count, 2) if count else 0.0
