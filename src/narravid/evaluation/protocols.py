"""`eval`: score a model on a corpus, by one of the protocols."""

from collections.abc import Callable
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, overload

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.files import PathLike

if TYPE_CHECKING:
    from narravid.evaluation.retrieval import RetrievalResult
    from narravid.evaluation.steps import StepsResult
    from narravid.evaluation.vqa import VqaResult

    Result = RetrievalResult | StepsResult | VqaResult

# Named, so that none imports what only another needs.
PROTOCOLS = {
    "retrieval": "narravid.evaluation.retrieval:evaluate_retrieval",
    "steps": "narravid.evaluation.steps:evaluate_steps",
    "vqa": "narravid.evaluation.vqa:evaluate_vqa",
}


@overload
def eval(protocol: Literal["retrieval"], corpus: PathLike, **options: Any) -> "RetrievalResult": ...
@overload
def eval(protocol: Literal["steps"], corpus: PathLike, **options: Any) -> "StepsResult": ...
@overload
def eval(protocol: Literal["vqa"], corpus: PathLike, **options: Any) -> "VqaResult": ...
@overload
def eval(protocol: str, corpus: PathLike, **options: Any) -> "Result": ...
def eval(
    protocol: str,
    corpus: PathLike,
    *,
    model: PathLike | None = None,
    split: str = "test",
    progress: bool = True,
    **options: Any,
) -> "Result":
    """A protocol's figures with their intervals. Without a `model`, the pretrained ones are scored.

    `options` are the protocol's own, such as `raw_text` for retrieval or `against` for vqa.
    """
    refuse_unknown("protocol", [protocol], PROTOCOLS)
    evaluate: Callable[..., Result] = resolve_name(PROTOCOLS[protocol])
    refuse_unknown("option", options, list(signature(evaluate).parameters)[1:])
    with Corpus.open(corpus) as opened:
        return evaluate(opened, model=model, split=split, progress=progress, **options)
