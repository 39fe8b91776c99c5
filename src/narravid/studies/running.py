"""`study`: run one of the papers' experiments."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from narravid.configuration import checked, given_values, refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import UsageError
from narravid.evaluation.splits import videos_in
from narravid.files import PathLike, writing
from narravid.formats.exporters.sheets import write_sheet
from narravid.formats.outputs import OutputFolder
from narravid.models.saved import read_card
from narravid.query.features import fitting_streams, videos_with_rows
from narravid.studies.catalogue import STUDIES
from narravid.studies.grid import Grid, Request
from narravid.studies.report import Finding, findings, plot, table
from narravid.training.kinds import KINDS
from narravid.training.launch import has_teammates
from narravid.training.settings import TrainingOptions

_MAX_SEEDS = 100


@dataclass(frozen=True)
class StudyResult:
    findings: list[Finding]
    # Videos of the scored split that have no features.
    missing: int
    table: Path
    plot: Path


def study(
    name: str,
    corpus: PathLike,
    output: PathLike,
    *,
    seeds: int = 3,
    on: PathLike | None = None,
    test_split: str = "test",
    sources: PathLike | Iterable[PathLike] = (),
    from_: PathLike | None = None,
    config: PathLike | None = None,
    preset: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> StudyResult:
    """Train each of a study's variants with each seed, and score it on the corpus, or `on` another.

    `settings` are those of `train`. The same call again resumes, and more seeds add to the first.
    """
    refuse_unknown("study", [name], STUDIES)
    if has_teammates():
        raise UsageError("a study runs in one process: start it without a launcher")
    chosen = STUDIES[name]
    paths = list(map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources))
    if not 1 <= seeds <= _MAX_SEEDS:
        raise UsageError(f"seeds must be from 1 to {_MAX_SEEDS}, not {seeds}")
    if paths and not chosen.takes_sources:
        raise UsageError(f"the {name} study takes no --source")
    kind = KINDS[chosen.kind]
    values = given_values([kind.settings, TrainingOptions], kind.presets, preset, config, settings)
    typed = asdict(checked(kind.settings, values)) | asdict(checked(TrainingOptions, values))
    values = {name: typed[name] for name in values}
    start = Path(from_).expanduser() if from_ is not None else None
    request = Request(
        Path(corpus), Path(output), values, paths, start, progress, Path(on or corpus)
    )
    grid = Grid(chosen, request, test_split)
    with Corpus.open(request.benchmark) as benchmark:
        scored = {video.id for video in videos_in(benchmark, test_split)}
    with writing(request.output):
        folder = OutputFolder(request.output)
        folder.plan(names := [f"{name}.csv", f"{name}.png"])
        runs = [(v, [grid.run(v, seed) for seed in range(seeds)]) for v in chosen.variants(request)]
        rows = findings(runs)
        write_sheet(folder, names[0], table(rows))
        with folder.write(names[1]) as file:
            plot(rows).savefig(file, format="png")
    with Corpus.open(request.benchmark) as benchmark:
        features = read_card(runs[0][1][0].model, chosen.kind).features
        missing = len(scored - videos_with_rows(benchmark, fitting_streams(benchmark, features)))
    return StudyResult(rows, missing, *(request.output / name for name in names))
