"""What has been done to each video: the vocabulary that the runner and the store share."""

from collections.abc import Mapping
from dataclasses import dataclass

from narravid.errors import Cause, Problem
from narravid.records import Stream, VideoStatus

# A stage and the one table that it fills have the same name.
MEDIA = "media"
SUBTITLES = "subtitles"
SPEECH = "speech"
SENTENCES = "sentences"
CLIPS = "clips"
TRIPLETS = "triplets"
# These two hold a benchmark's truth, which no filter touches.
QUESTIONS = "questions"
STEPS = "steps"

# The recipe of records that were imported. No setting or upstream change makes them out of date.
IMPORTED = "imported"


def features_of(stream: Stream) -> str:
    return f"features-{stream.key}"


def moments_of(stream: Stream) -> str:
    return f"moments-{stream.key}"


def visibility_of(stream: Stream) -> str:
    return f"visibility-{stream.key}"


def answers_of(stream: Stream) -> str:
    return f"answers-{stream.key}"


def copies_of(stream: Stream) -> str:
    return f"copies-{stream.key}"


@dataclass(frozen=True, slots=True)
class Entry:
    """The outcome of one stage on one video.

    `recipe` is a digest of the settings and models used, and is blank once a file has changed.
    `result` is a digest of the stored records, and is blank if there are none. Later stages are
    redone only when it changes.
    """

    stage: str
    recipe: str
    result: str
    failed: bool = False
    problems: tuple[Problem, ...] = ()

    def follows(self, recipe: str) -> bool:
        return self.recipe in (recipe, IMPORTED)

    @property
    def is_worth_retrying(self) -> bool:
        return self.failed and self.problems[-1].cause.is_transient


def judge(
    entries: Mapping[str, Entry], recipes: Mapping[str, str]
) -> tuple[VideoStatus, tuple[Problem, ...]]:
    """A video's status and problems, given its entries and the recipe of each wanted stage."""
    current = [
        entry
        for stage, recipe in recipes.items()
        if (entry := entries.get(stage)) and entry.follows(recipe)
    ]
    # Several stages can trip over the same damage.
    first_of_each: dict[object, Problem] = {}
    # Skipping a stage that failed does not hide why it did.
    skipped = [entry for entry in entries.values() if entry.failed and entry.stage not in recipes]
    for entry in current + skipped:
        for problem in entry.problems:
            first_of_each.setdefault(
                problem.cause if problem.cause in _LOSSES else problem, problem
            )
    problems = tuple(first_of_each.values())
    if any(problem.cause.is_pending for problem in problems):
        return "pending", problems
    if any(entry.failed for entry in current):
        return "failed", problems
    if len(current) < len(recipes):
        return "pending", problems
    return "partial" if any(problem.cause in _LOSSES for problem in problems) else "ok", problems


_LOSSES = (Cause.TRUNCATED, Cause.DAMAGED, Cause.UNSUPPORTED_CODEC)
