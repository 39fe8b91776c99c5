"""`eval retrieval`: finding each caption's clip in the whole pool, and each clip's caption."""

from dataclasses import dataclass

import numpy as np

from narravid.corpus import Corpus
from narravid.evaluation.intervals import Bounds, Outcomes, median_interval
from narravid.evaluation.pools import Pool, gather_pool, pool_of_split, score_pool
from narravid.evaluation.published import RETRIEVAL, Figures, published
from narravid.evaluation.ranks import caption_ranks, recall_at, span_ranks
from narravid.files import PathLike
from narravid.query.spaces import Space, open_space

RECALLS = {"r1": 1, "r5": 5, "r10": 10}


@dataclass(frozen=True)
class Ranking:
    """Recalls are in percent. `intervals` has each figure's 95% interval."""

    r1: float
    r5: float
    r10: float
    median_rank: float
    intervals: dict[str, Bounds]


@dataclass(frozen=True)
class RetrievalResult(Ranking):
    """Its own figures are text to video."""

    pool: int
    queries: int
    # Videos of the split that have captions but no features, and so are not in the pool.
    missing: int
    video_to_text: Ranking
    # A trained model's figures less those of its features' own encoder, with paired intervals.
    gain: dict[str, float]
    gain_intervals: dict[str, Bounds]
    published: Figures


def evaluate_retrieval(
    corpus: Corpus,
    *,
    model: PathLike | None,
    split: str,
    progress: bool,
    raw_text: bool = False,
) -> RetrievalResult:
    """With `raw_text`, captions keep their capitals and stop words, as in the authors' code."""
    space = open_space(corpus, model, "auto")
    if raw_text:
        space = space.with_raw_text()
    pool = pool_of_split(corpus, space, split, model)
    scores = score_pool(space, pool, shows_progress=progress)
    ranks, reverse = span_ranks(scores, pool), caption_ranks(scores, pool)
    del scores
    gains = _gains(corpus, space, pool, ranks, progress)
    return RetrievalResult(
        **vars(_ranking(ranks)),
        pool=len(pool.excerpts),
        queries=len(pool.captions),
        missing=pool.missing,
        video_to_text=_ranking(reverse),
        gain={name: gain.mean() for name, gain in gains.items()},
        gain_intervals={name: gain.interval() for name, gain in gains.items()},
        published=published(RETRIEVAL, corpus.manifest.benchmarks, split),
    )


def _ranking(ranks: Outcomes) -> Ranking:
    recalls = {name: recall_at(k, ranks) for name, k in RECALLS.items()}
    intervals = {name: recall.interval() for name, recall in recalls.items()}
    return Ranking(
        **{name: recall.mean() for name, recall in recalls.items()},
        median_rank=float(np.median(ranks.values)),
        intervals=intervals | {"median_rank": median_interval(ranks)},
    )


def _gains(
    corpus: Corpus, space: Space, pool: Pool, ranks: Outcomes, progress: bool
) -> dict[str, Outcomes]:
    if space.key is None or len(space.streams) > 1 or not space.streams[0].is_image_text:
        return {}
    untrained = Space(space.streams, "auto")
    pool = gather_pool(corpus, untrained, set(pool.videos))
    before = span_ranks(score_pool(untrained, pool, shows_progress=progress), pool)
    return {name: recall_at(k, ranks) - recall_at(k, before) for name, k in RECALLS.items()}
