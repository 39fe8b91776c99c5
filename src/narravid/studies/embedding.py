"""HowTo100M's experiments, with the controls that the paper lacks."""

from itertools import product
from pathlib import Path

from narravid.configuration import checked
from narravid.corpus import Corpus
from narravid.errors import CorpusError, UsageError
from narravid.evaluation.intervals import Outcomes
from narravid.evaluation.pools import pool_of_split, score_pool
from narravid.evaluation.ranks import recall_at, span_ranks, within_video
from narravid.query.spaces import open_space
from narravid.studies.grid import Phase, Request, Variant
from narravid.training.embedding import EmbeddingCourse
from narravid.training.schedule import Schedule
from narravid.training.settings import EmbeddingSettings

_RANKS = (2, 3, 5, 10, 20, 40, 80, 200)
_SHARES = (0.1, 0.2, 0.5, 1.0)


def measure(corpus: Corpus, model: Path, split: str) -> dict[str, Outcomes]:
    space = open_space(corpus, model, "auto")
    pool = pool_of_split(corpus, space, split, model)
    scores = score_pool(space, pool)
    ranks = span_ranks(scores, pool)
    distinct, equivalent = within_video(scores, pool)
    measures = {
        "R@1": recall_at(1, ranks),
        "R@10": recall_at(10, ranks),
        "Within a video": distinct,
        "Within, equivalent captions": equivalent,
    }
    return {name: outcomes for name, outcomes in measures.items() if outcomes.videos}


def negatives(request: Request) -> list[Variant]:
    """The batches are the same in all, so that only the negatives differ."""
    labels = {
        "off": "other videos only",
        "plain": "all alike",
        "weighted": "half from the same video",
    }
    return [
        Variant(label, [Phase(request.corpus, {"same_video_negatives": choice})])
        for choice, label in labels.items()
    ]


def scale(request: Request) -> list[Variant]:
    """The paper's subsets by search rank, and random ones of the same sizes.

    At equal epochs a smaller set also gets fewer updates, so each is run at equal updates too.
    """
    settings = checked(EmbeddingSettings, request.settings)
    with Corpus.open(request.corpus) as corpus:
        ids = EmbeddingCourse(corpus, settings, request.start).video_ids
        rank_of = {video.id: video.rank for video in corpus.videos()}
    ranks = [rank for id in ids if (rank := rank_of[id]) is not None]
    limits = {sum(rank <= limit for rank in ranks): limit for limit in reversed(_RANKS)}
    limits.pop(0, None)
    if not limits:
        raise CorpusError(f"{request.corpus} has no search ranks: import HowTo100M's video list")
    budgets = {"equal epochs": 0, "equal updates": Schedule(settings, ids).steps}
    variants = []
    for (budget, steps), (size, limit) in product(budgets.items(), limits.items()):
        draws = {"by rank": ("max_rank", limit), "at random": ("data_share", size / len(ids))}
        for draw, (setting, value) in draws.items():
            phase = Phase(request.corpus, {setting: value, "steps": steps})
            variants.append(Variant(f"{size:,} {draw}, {budget}", [phase], f"{draw}, {budget}"))
    return variants


def shares(request: Request) -> list[Variant]:
    return [
        Variant(
            f"{share:.0%} of the videos", [Phase(request.corpus, {"data_share": share})], "share"
        )
        for share in reversed(_SHARES)
    ]


def sources(request: Request) -> list[Variant]:
    """Each source alone, and as the start of training on the corpus."""
    if not request.sources:
        raise UsageError("this study needs --source, a corpus to pre-train on")
    target = Phase(request.corpus)
    variants = [Variant("no source", [target])]
    for number, source in enumerate(request.sources, 1):
        name = f"{number}. {source.resolve().name}"
        variants.append(Variant(f"{name} alone", [Phase(source)]))
        variants.append(Variant(f"{name}, then fine-tuned", [Phase(source), target]))
    return variants
