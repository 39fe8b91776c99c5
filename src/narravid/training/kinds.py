"""`train`: fit one kind of model to a corpus."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch

from narravid.configuration import checked, given_values, refuse_unknown
from narravid.corpus import Corpus
from narravid.corpus.entries import ledger_of
from narravid.digests import digest
from narravid.evaluation.seen import note_seen
from narravid.files import PathLike
from narravid.models.hardware import choose_hardware
from narravid.models.saved import Card, Kind, is_trained_model, model_digest, read_card, save_model
from narravid.training.course import Course
from narravid.training.loop import Trainer
from narravid.training.runs import RunFolder
from narravid.training.settings import (
    EMBEDDING_PRESETS,
    EmbeddingSettings,
    Training,
    TrainingOptions,
)
from narravid.training.vqa_settings import VQA_PRESETS, VqaSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    settings: type[Training]
    presets: Mapping[str, Mapping[str, Any]]
    # Names a `Course` that takes a corpus, the settings, and any model to start from.
    course: str


KINDS = {
    "embedding": Recipe(
        EmbeddingSettings, EMBEDDING_PRESETS, "narravid.training.embedding:EmbeddingCourse"
    ),
    "vqa": Recipe(VqaSettings, VQA_PRESETS, "narravid.training.vqa:vqa_course"),
}


@dataclass(frozen=True)
class Trained:
    """`best` is the held-out `metric` of the weights that were kept, and `initial` at step 0."""

    model: Path
    videos: int
    steps: int
    best_step: int
    metric: str
    initial: float
    best: float


def train(
    kind: Kind,
    corpus: PathLike,
    output: PathLike,
    *,
    from_: PathLike | None = None,
    config: PathLike | None = None,
    preset: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Trained:
    """Train a new model into the folder `output`, or fine-tune the model `from_`.

    `settings` are the fields of the kind's settings and of `TrainingOptions`. The same call again
    resumes an interrupted run, and leaves a finished one as it is.
    """
    refuse_unknown("kind of model", [kind], KINDS)
    recipe = KINDS[kind]
    values = given_values(
        [recipe.settings, TrainingOptions], recipe.presets, preset, config, settings
    )
    chosen, options = checked(recipe.settings, values), checked(TrainingOptions, values)
    choose_hardware(options.device)  # refuses a missing one before any slow work
    start = Path(from_) if from_ is not None else None
    with Corpus.open(corpus) as opened, torch.random.fork_rng():
        torch.manual_seed(chosen.seed)
        course: Course[Any] = resolve_name(recipe.course)(opened, chosen, start)
        run = {
            "kind": kind,
            **asdict(chosen),
            "model to start from": start and model_digest(start),
            "data": _data_digest(opened, course),
        }
        with RunFolder.claim(Path(output), run) as folder:
            if is_trained_model(folder.path):
                log.info("%s is already trained", folder.path)
            else:
                card = _fit(course, chosen, options, folder, progress)
                note_seen(folder.path, opened, set(course.video_ids), start)
                save_model(folder.path, card, course.network)
            folder.drop_checkpoint()
            return Trained(folder.path, **read_card(folder.path, kind).training)


def _fit(
    course: Course[Any],
    settings: Training,
    options: TrainingOptions,
    folder: RunFolder,
    shown: bool,
) -> Card:
    course.prepare(shows_progress=shown)
    history = Trainer(course, settings, options).run(folder, shows_progress=shown)
    course.finish()
    outcome = {
        "videos": len(set(course.video_ids)),
        "steps": history.steps,
        "best_step": history.best_step,
        "metric": history.metric,
        "initial": history.validations[0],
        "best": history.validations[history.best_step],
    }
    return replace(course.card, training=outcome)


def _data_digest(corpus: Corpus, course: Course[Any]) -> str:
    """Of all videos, since the held-out ones decide which weights are kept."""
    results = {
        id: [entries[name].result for name in course.tables if name in entries]
        for id, entries in ledger_of(corpus.tables).items()
    }
    settings = asdict(corpus.filters), repr(course.card.features), repr(course.card.design)
    return digest(course.video_ids, results, *settings, *map(repr, course.other_data))
