"""`train`, `eval` and `study`, and their parts for the joint embedding."""

from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

import narravid
from narravid.cli import figures
from narravid.cli.app import Config, CorpusFolder, Json, Model, Preset, app
from narravid.cli.flags import with_flags
from narravid.errors import UsageError
from narravid.studies.catalogue import STUDIES
from narravid.training.settings import EMBEDDING_PRESETS, EmbeddingSettings, TrainingOptions

train = app.command(App("train", help="Train a model on a corpus.", sort_key=30))
evaluate = app.command(App("eval", help="Score a model on a benchmark.", sort_key=31))

Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The folder to write into.")]
Start = Annotated[Path | None, Parameter(name="--from", help="A model to fine-tune.")]
Split = Annotated[str, Parameter(help="The videos to score: test, val, train or all.")]


@train.command(name="embedding")
@with_flags({"This run": TrainingOptions, "Settings": EmbeddingSettings})
def train_embedding(
    corpus: CorpusFolder,
    /,
    *,
    output: Output,
    from_: Start = None,
    config: Config = None,
    preset: Annotated[Preset, Parameter(help=f"One of {', '.join(EMBEDDING_PRESETS)}.")] = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """Learn a joint embedding of text and video, for search and locate."""
    result = narravid.train(
        "embedding", corpus, output, from_=from_, config=config, preset=preset, **settings
    )
    figures.trained(result, as_json=json)


@evaluate.command
def retrieval(
    corpus: CorpusFolder,
    /,
    *,
    model: Model = None,
    split: Split = "test",
    raw_text: Annotated[
        bool, Parameter(help="Keep capitals and stop words, as HowTo100M's own code does.")
    ] = False,
    json: Json = False,
) -> None:
    """Recall and median rank, from text to video and back."""
    result = narravid.eval("retrieval", corpus, model=model, split=split, raw_text=raw_text)
    figures.retrieval(result, as_json=json)


@evaluate.command
def steps(
    corpus: CorpusFolder, /, *, model: Model = None, split: Split = "test", json: Json = False
) -> None:
    """CrossTask's recall of steps."""
    figures.steps(narravid.eval("steps", corpus, model=model, split=split), as_json=json)


@app.command(sort_key=32)
def study(
    name: Annotated[str, Parameter(help="The experiment.", choices=tuple(STUDIES))],
    corpus: CorpusFolder,
    /,
    *,
    output: Output,
    seeds: Annotated[int, Parameter(help="How often each variant is trained.")] = 3,
    on: Annotated[Path | None, Parameter(help="Score on this corpus instead.")] = None,
    test_split: Split = "test",
    source: Annotated[list[Path] | None, Parameter(help="A corpus to pre-train on.")] = None,
    from_: Start = None,
    config: Annotated[Config, Parameter(help="A TOML file of train's settings.")] = None,
    preset: Annotated[Preset, Parameter(help="One of train's presets.")] = None,
    set: Annotated[list[str] | None, Parameter(help="A setting of train, as NAME=VALUE.")] = None,
    json: Json = False,
) -> None:
    """Run one of the papers' experiments over several seeds."""
    assignments = (text.partition("=") for text in set or ())
    settings: dict[str, Any] = {name.replace("-", "_"): value for name, _, value in assignments}
    if taken := settings.keys() & signature(narravid.study).parameters.keys():
        raise UsageError(f"{min(taken)} is no setting of train: see study --help")
    result = narravid.study(
        name,
        corpus,
        output,
        seeds=seeds,
        on=on,
        test_split=test_split,
        sources=source or (),
        from_=from_,
        config=config,
        preset=preset,
        **settings,
    )
    figures.study(result, as_json=json)
