"""Running a study's variants over seeds. Whatever an earlier run finished is not done again."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from narravid.configuration import checked
from narravid.corpus import Corpus
from narravid.digests import digest
from narravid.evaluation.intervals import Outcomes
from narravid.files import replacing
from narravid.models.saved import model_digest
from narravid.studies.catalogue import Study
from narravid.training.kinds import KINDS, train

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What the user gave a study."""

    corpus: Path
    output: Path
    # The training settings that every variant starts from.
    settings: dict[str, Any]
    sources: Sequence[Path]
    start: Path | None
    progress: bool
    # The corpus that the models are scored on.
    benchmark: Path


@dataclass(frozen=True)
class Phase:
    corpus: Path
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Variant:
    """A model that is trained through its phases in turn."""

    label: str
    phases: Sequence[Phase]
    # Variants of one series are drawn as a line over their number of training videos.
    series: str = ""


@dataclass(frozen=True)
class Run:
    model: Path
    videos: int
    steps: int
    outcomes: dict[str, Outcomes]


@dataclass(frozen=True)
class Grid:
    study: Study
    request: Request
    split: str

    def run(self, variant: Variant, seed: int) -> Run:
        log.info("%s, seed %d", variant.label, seed)
        model, sizes = self.request.start, []
        for phase in variant.phases:
            settings: dict[str, Any] = self.request.settings | {**phase.settings, "seed": seed}
            # Variants that begin alike share their first models.
            recipe = asdict(checked(KINDS[self.study.kind].settings, settings))
            name = digest(str(phase.corpus.resolve()), recipe, model and model_digest(model))
            folder = self.request.output / "models" / name
            trained = train(
                self.study.kind,
                phase.corpus,
                folder,
                from_=model,
                progress=self.request.progress,
                **settings,
            )
            model = trained.model
            sizes.append(trained.videos)
        # A series varies what its models learn from first.
        videos = sizes[0] if variant.series else sizes[-1]
        return Run(trained.model, videos, trained.steps, self._measured(trained.model))

    def _measured(self, model: Path) -> dict[str, Outcomes]:
        with Corpus.open(self.request.benchmark) as corpus:
            annotated = list(map(repr, corpus.annotated_questions()))
            key = digest(corpus.state, annotated, self.split, model_digest(model))
            path = model / f"outcomes-{key}.npz"
            if not path.exists():
                arrays: dict[str, Any] = {}
                for name, own in self.study.measure(corpus, model, self.split).items():
                    arrays |= {name: own.values, f"videos of {name}": np.array(own.videos, str)}
                with replacing(path) as file:
                    np.savez_compressed(file, **arrays)
        with np.load(path) as stored:
            names = [name for name in stored if f"videos of {name}" in stored]
            return {n: Outcomes(stored[f"videos of {n}"].tolist(), stored[n]) for n in names}
