"""`train vqa` and `eval vqa`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import narravid
from narravid.cli import figures
from narravid.cli.app import Config, CorpusFolder, Json, Preset
from narravid.cli.commands.ask import VqaModel
from narravid.cli.commands.learn import Output, Split, Start, evaluate, train
from narravid.cli.figures import figure
from narravid.cli.flags import with_flags
from narravid.cli.show import print_json
from narravid.console import results
from narravid.settings import Passing
from narravid.training.settings import TrainingOptions
from narravid.training.vqa_settings import VQA_PRESETS, VqaSettings

if TYPE_CHECKING:
    from narravid.evaluation.vqa import Accuracy, VqaResult

_BASELINES = {
    "question_only": "The same, question only",
    "commonest_answer": "Commonest answer per question word",
    "chance": "Chance",
    "against": "The other model",
}


@train.command(name="vqa")
@with_flags({"This run": TrainingOptions, "Settings": VqaSettings})
def train_vqa(
    corpus: CorpusFolder,
    /,
    *,
    output: Output,
    from_: Start = None,
    config: Config = None,
    preset: Annotated[Preset, Parameter(help=f"One of {', '.join(VQA_PRESETS)}.")] = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """Learn to answer questions about videos, for ask."""
    result = narravid.train(
        "vqa", corpus, output, from_=from_, config=config, preset=preset, **settings
    )
    figures.trained(result, as_json=json)


@evaluate.command(name="vqa")
def evaluate_vqa(
    corpus: CorpusFolder,
    /,
    *,
    model: VqaModel = None,
    against: Annotated[Path | None, Parameter(help="Another model, to compare with.")] = None,
    split: Split = "test",
    triplets: Annotated[
        Passing, Parameter(help="Which generated triplets to score, where there is no benchmark.")
    ] = "before-picture",
    pad_seconds: Annotated[
        int, Parameter(help="Cut or pad videos to this, as Just Ask's ActivityNet-QA does to 120.")
    ] = 0,
    json: Json = False,
) -> None:
    """Accuracy of answers from the picture, beside what the question alone gives."""
    result = narravid.eval(
        "vqa",
        corpus,
        model=model,
        split=split,
        against=against,
        triplets=triplets,
        pad_seconds=pad_seconds,
    )
    (print_json if json else _show)(result)


def _show(result: "VqaResult") -> None:
    def tops(own: "Accuracy") -> list[str]:
        return [figure(getattr(own, name), bounds) for name, bounds in own.intervals.items()]

    rows = [["This model", *tops(result)]]
    for name, own in result.baselines.items():
        rows.append([_BASELINES[name], *tops(own), figure(own.gain, own.gain_interval, sign="+")])
    for who, theirs in result.published.items():
        rows.append([f"{who} (whole set)", *(f"{value:g}" for value in theirs.values())])
    figures.table(["", "Top-1", "Top-10", "This model's gain in top-1"], rows)
    parts = dict(result.by_type)
    if result.multiple_choice < result.questions:
        names = ["commonest answers (Q1)", "Q2", "Q3", "rarest answers (Q4)"]
        parts |= zip(names, result.by_quartile, strict=True)
    results.print()
    figures.table(
        ["", "Count", "Top-1"],
        (
            [name, f"{p.count:,}", figure(p.top1 or 0, p.interval) if p.interval else "-"]
            for name, p in parts.items()
        ),
    )
    figures.footnote(_counts(result), result.missing)


def _counts(result: "VqaResult") -> str:
    kind = "questions" if result.kind == "questions" else "generated triplets"
    counts = f"{result.questions:,} {kind} on {result.videos:,} videos"
    if result.multiple_choice:
        counts += f", {result.multiple_choice:,} of them multiple-choice"
    if result.multiple_choice < result.questions:
        source = "the train split" if result.vocabulary_from == "train" else "these very questions"
        counts += (
            f". {result.vocabulary:,} answers from {source}; "
            f"{result.outside_vocabulary:,} questions have none of those"
        )
    return counts
