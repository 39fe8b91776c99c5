"""Just Ask's experiments. Each variant is scored as it is, and fine-tuned if that can be done."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from narravid.corpus import Corpus
from narravid.errors import UsageError
from narravid.evaluation.answers import TOPS, accuracy
from narravid.evaluation.exams import guess, set_exam
from narravid.evaluation.intervals import Outcomes
from narravid.query.answering.answerer import open_answerer
from narravid.query.features import videos_with_rows
from narravid.studies.grid import Phase, Request, Variant
from narravid.studies.rebuilding import rebuilt
from narravid.training.vqa_settings import PAPER_FINE_TUNING, VQA_PRESETS

_SHARES = (1.0, 0.5, 0.2, 0.1, 0.01)


def measure(corpus: Corpus, model: Path, split: str) -> dict[str, Outcomes]:
    """Generated triplets are taken before the picture filter, which would favour seeing."""
    answerer = open_answerer(corpus, model)
    exam = set_exam(corpus, answerer.streams, split, "before-picture", model)
    guesses = guess(corpus, answerer, exam.questions, exam.vocabulary)
    return {f"Top-{k}": accuracy(exam.questions, guesses, k) for k in TOPS.values()}


def shares(request: Request) -> list[Variant]:
    changes = {f"{share:.0%} of the videos": {"data_share": share} for share in _SHARES}
    return _pretrained(request, changes, series="share")


def losses(request: Request) -> list[Variant]:
    chance = request.settings.get("mask_probability") or VQA_PRESETS["paper"]["mask_probability"]
    changes = {
        f"{words}, repeated answers {repeats}": {
            "mask_probability": probability,
            "repeated_answers": repeats,
        }
        for repeats in ("merged", "kept")
        for words, probability in (("masked words", chance), ("no masked words", 0))
    }
    return _pretrained(request, changes)


def filters(request: Request) -> list[Variant]:
    labels = {"kept": "all filters", "before-picture": "text filters only", "all": "no filters"}
    return _pretrained(request, {label: {"triplets": name} for name, label in labels.items()})


def generators(request: Request) -> list[Variant]:
    """Each learns from a copy of the corpus whose triplets were written in its own way."""
    with Corpus.open(request.corpus) as corpus:
        own = corpus.manifest.settings.get("generator", "rules")
    neural = "local" if own == "rules" else own
    ways = {
        "neural": {"generator": neural, "questions_from": "sentences"},
        "rule-based": {"generator": "rules", "questions_from": "sentences"},
        "neural, unpunctuated": {"generator": neural, "questions_from": "lines"},
    }
    variants = [
        Variant(label, [Phase(rebuilt(request, settings), {"examples": "triplets"})])
        for label, settings in ways.items()
    ]
    return [*variants, *_fine_tuned(request, variants)]


def sources(request: Request) -> list[Variant]:
    """Each source, and all in turn. The corpus is the benchmark."""
    if not request.sources:
        raise UsageError("this study needs --source, a corpus to pre-train on")
    routes = [[source] for source in request.sources]
    routes += [list(request.sources)] * (len(routes) > 1)
    variants = [
        Variant(" then ".join(map(str, route)), [Phase(s, {"examples": "auto"}) for s in route])
        for route in routes
    ]
    return [*variants, *_fine_tuned(request, [Variant("no pre-training", []), *variants])]


def _pretrained(
    request: Request, changes: Mapping[str, Mapping[str, Any]], series: str = ""
) -> list[Variant]:
    variants = [
        Variant(label, [Phase(request.corpus, {"examples": "triplets", **change})], series)
        for label, change in changes.items()
    ]
    return [*variants, *_fine_tuned(request, variants)]


def _fine_tuned(request: Request, variants: Sequence[Variant]) -> list[Variant]:
    """There are none unless the benchmark has training questions about videos with features."""
    with Corpus.open(request.benchmark) as corpus:
        ids = {video.id for video in corpus.videos() if video.split == "train"}
        ids &= videos_with_rows(corpus, [corpus.stream])
        if len({question.video_id for question in corpus.questions(ids)}) < 2:
            return []
    is_papers = request.settings.get("text_encoder") == "trained"
    settings = PAPER_FINE_TUNING if is_papers else {"examples": "questions"}
    last = Phase(request.benchmark, settings)
    return [
        Variant(f"{v.label}, fine-tuned", [*v.phases, last], v.series and "fine-tuned")
        for v in variants
    ]
