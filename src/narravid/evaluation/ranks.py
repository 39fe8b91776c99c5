"""Ranks in a (captions, spans) matrix of scores. A tie counts against the right answer."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from narravid.evaluation.intervals import Outcomes
from narravid.evaluation.pools import Pool
from narravid.models.words import content_words
from narravid.vectors import Vectors

# Captions that share this much of their content words say the same thing.
_EQUIVALENT_OVERLAP = 0.5


def span_ranks(scores: Vectors, pool: Pool) -> Outcomes:
    """Text to video: for each caption, the rank of its span."""
    own = scores[np.arange(len(scores)), pool.truth]
    ranks = (scores >= own[:, None]).sum(axis=1)
    return Outcomes([caption.video_id for caption in pool.captions], ranks.astype(np.float64))


def caption_ranks(scores: Vectors, pool: Pool) -> Outcomes:
    """Video to text: for each span, the rank of its best caption among those of the others."""
    ranks = [
        1 + (column[pool.truth != span] >= column[pool.truth == span].max()).sum()
        for span, column in enumerate(scores.T)
    ]
    return Outcomes(pool.videos, np.array(ranks, np.float64))


def recall_at(k: int, ranks: Outcomes) -> Outcomes:
    return Outcomes(ranks.videos, np.where(ranks.values <= k, 100.0, 0.0))


def within_video(scores: Vectors, pool: Pool) -> tuple[Outcomes, Outcomes]:
    """For each caption and other span of its video, whether its own span scores higher.

    The second part has the pairs whose other span has an equivalent caption, and so is as right.
    """
    words = [frozenset(content_words(caption.text)) for caption in pool.captions]
    parts: tuple[list[tuple[str, float]], ...] = [], []
    for video, group in groupby(range(len(words)), lambda n: pool.captions[n].video_id):
        own = list(group)
        said = {span: [words[n] for n in own if pool.truth[n] == span] for span in pool.truth[own]}
        for n in own:
            for span in sorted(said.keys() - {pool.truth[n]}):
                wins = scores[n, pool.truth[n]] > scores[n, span]
                parts[_has_equivalent(words[n], said[span])].append((video, 100.0 * wins))
    distinct, equivalent = (
        Outcomes([video for video, _ in part], np.array([value for _, value in part]))
        for part in parts
    )
    return distinct, equivalent


def _has_equivalent(words: frozenset[str], others: Sequence[frozenset[str]]) -> bool:
    return any(len(words & other) >= _EQUIVALENT_OVERLAP * len(words | other) for other in others)
