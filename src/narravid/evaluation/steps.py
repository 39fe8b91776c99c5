"""`eval steps`: CrossTask's recall, the share of steps that are placed where they happen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from narravid.corpus import Corpus
from narravid.errors import CorpusError
from narravid.evaluation.intervals import Bounds, Numbers, Outcomes, bootstrap
from narravid.evaluation.pools import finite
from narravid.evaluation.published import STEPS, Figures, published
from narravid.evaluation.splits import videos_in
from narravid.files import PathLike
from narravid.ledger import STEPS as STEPS_TABLE
from narravid.meter import Meter
from narravid.query.features import whole_videos
from narravid.query.locate import second_scores
from narravid.query.ordering import best_seconds
from narravid.query.spaces import open_space
from narravid.records import Step


@dataclass(frozen=True)
class TaskRecall:
    recall: float
    interval: Bounds
    videos: int


@dataclass(frozen=True)
class StepsResult:
    """`recall` is in percent, and the plain mean over tasks."""

    recall: float
    intervals: dict[str, Bounds]
    tasks: dict[str, TaskRecall]
    videos: int
    # Videos with steps but no features. They are left out.
    missing: int
    # Videos with fewer seconds than steps. Their steps count as missed.
    too_short: int
    published: Figures


def evaluate_steps(
    corpus: Corpus, *, model: PathLike | None, split: str, progress: bool
) -> StepsResult:
    annotated = corpus.tables.value_counts(STEPS_TABLE, "video_id")
    tasks = {v.id: v.task or "" for v in videos_in(corpus, split, model) if v.id in annotated}
    if not tasks:
        raise CorpusError(f"no video in the {split} split has steps: import crosstask first")
    space = open_space(corpus, model, "auto")
    embed = cache(space.embed_texts)
    found: dict[str, list[bool]] = {}
    too_short = 0
    with Meter("Steps", len(tasks), "videos", is_shown=progress) as meter:
        for id, video in whole_videos(corpus, space.streams, tasks):
            steps = corpus.steps(id)
            scores = finite(second_scores(space, video, embed(tuple(step.text for step in steps))))
            too_short += (is_short := len(scores) < len(steps))
            found[id] = list(_hits(steps, [-1] * len(steps) if is_short else best_seconds(scores)))
            meter.advance()
    if not (videos := [id for id, hits in found.items() for _ in hits]):
        raise CorpusError(f"none of the {len(tasks):,} videos with steps has features")
    values = 100.0 * np.array([hit for hits in found.values() for hit in hits])
    names, task_of = np.unique([tasks[id] for id in videos], return_inverse=True)

    def mean_over_tasks(counts: Numbers) -> float:
        sizes = np.bincount(task_of, counts)
        return float((np.bincount(task_of, counts * values)[sizes > 0] / sizes[sizes > 0]).mean())

    by_task = {
        str(name): Outcomes([id for id in videos if tasks[id] == name], values[task_of == number])
        for number, name in enumerate(names)
    }
    return StepsResult(
        recall=mean_over_tasks(np.ones(len(values))),
        intervals={"recall": bootstrap(videos, mean_over_tasks)},
        tasks={
            n: TaskRecall(o.mean(), o.interval(), len(set(o.videos))) for n, o in by_task.items()
        },
        videos=len(found),
        missing=len(tasks) - len(found),
        too_short=too_short,
        published=published(STEPS, corpus.manifest.benchmarks, split),
    )


def _hits(steps: Sequence[Step], seconds: Sequence[int]) -> Iterator[bool]:
    """For each step that happens at all, whether its second is one of those marked for it."""
    for step, second in zip(steps, seconds, strict=True):
        marked = [range(math.floor(i.start), math.ceil(i.end)) for i in step.intervals]
        if any(marked):
            yield any(second in interval for interval in marked)
