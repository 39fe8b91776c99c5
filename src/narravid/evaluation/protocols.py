"""`eval`: score a model on a corpus, by one of the protocols."""

from collections.abc import Callable
from inspect import signature
from pkgutil import resolve_name
from typing import Any

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.files import PathLike

# Named, so that none imports what only another needs.
PROTOCOLS = {
    "retrieval": "narravid.evaluation.retrieval:evaluate_retrieval",
    "steps": "narravid.evaluation.steps:evaluate_steps",
    "vqa": "narravid.evaluation.vqa:evaluate_vqa",
}


def eval(
    protocol: str,
    corpus: PathLike,
    *,
    model: PathLike | None = None,
    split: str = "test",
    progress: bool = True,
    **options: Any,
) -> Any:
    """A protocol's figures with their intervals. Without a `model`, the pretrained ones are scored.

    The result is a `RetrievalResult`, a `StepsResult` or a `VqaResult`.
    """
    refuse_unknown("protocol", [protocol], PROTOCOLS)
    evaluate: Callable[..., Any] = resolve_name(PROTOCOLS[protocol])
    refuse_unknown("option", options, list(signature(evaluate).parameters)[1:])
    with Corpus.open(corpus) as opened:
        return evaluate(opened, model=model, split=split, progress=progress, **options)
