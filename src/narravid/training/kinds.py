"""`train`: fit one kind of model to a corpus."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch

from narravid.configuration import checked, given_values, refuse_unknown
from narravid.corpus import Corpus
from narravid.corpus.entries import stage_results
from narravid.digests import digest
from narravid.errors import ModelError
from narravid.evaluation.seen import note_seen
from narravid.files import PathLike
from narravid.models.batches import is_out_of_memory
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
from narravid.training.team import Team, teamwork
from narravid.training.vqa_settings import VQA_PRESETS, VqaSettings

log = logging.getLogger(__name__)

_INDEX_BYTES = 32 * 2**20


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
    resumes an interrupted run, and leaves a finished one as it is. Under a launcher, every process
    must make the same call.
    """
    refuse_unknown("kind of model", [kind], KINDS)
    recipe = KINDS[kind]
    values = given_values(
        [recipe.settings, TrainingOptions], recipe.presets, preset, config, settings
    )
    chosen, options = checked(recipe.settings, values), checked(TrainingOptions, values)
    start = Path(from_).expanduser() if from_ is not None else None
    with (
        teamwork(choose_hardware(options.device).device) as team,
        Corpus.open(corpus) as opened,
        torch.random.fork_rng(devices=[]),
    ):
        opened.tables.limit_indexes(_INDEX_BYTES)
        torch.default_generator.manual_seed(chosen.seed)
        course: Course[Any] = resolve_name(recipe.course)(opened, chosen, start)
        run = {
            "kind": kind,
            **asdict(chosen),
            "model to start from": start and model_digest(start),
            "data": _data_digest(opened, course),
        }
        team.agree(run, "were given different settings or data, or the corpus is being changed")
        path = Path(output)
        with RunFolder.claim(path, run) if team.leads else nullcontext(RunFolder(path)) as folder:
            if team.exchange(is_trained_model(path))[0]:
                log.info("%s is already trained", path)
            elif card := _fit(course, chosen, options, team, folder, progress and team.leads):
                note_seen(path, opened, set(course.video_ids), start)
                save_model(path, card, course.network)
            outcome = {}
            if team.leads:
                folder.drop_checkpoint()
                outcome = read_card(path, kind).training
        return Trained(path, **team.exchange(outcome)[0])


def _fit(
    course: Course[Any],
    settings: Training,
    options: TrainingOptions,
    team: Team,
    folder: RunFolder,
    shown: bool,
) -> Card | None:
    """The leader gets the card of the trained model."""
    course.prepare(shows_progress=shown)
    try:
        history = Trainer(course, settings, options, team).run(folder, shows_progress=shown)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise ModelError(
            f"{team.device} has too little free memory even for a batch in pieces: "
            "free some, or choose a smaller network or batch"
        ) from error
    course.finish(team)
    if not team.leads:
        return None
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
    results = stage_results(corpus.tables, course.tables)
    settings = asdict(corpus.filters), repr(course.card.features), repr(course.card.design)
    return digest(course.video_ids, results, *settings, *map(repr, course.other_data))
